enable_language(CXX)
find_package(benchmark REQUIRED)

add_executable(sluice_bench adapter.cc cases.c harness.c summary.c)
target_compile_features(sluice_bench PRIVATE cxx_std_17)
target_link_libraries(sluice_bench PRIVATE sluice_kernels sluice_internal benchmark::benchmark)

# The rival on x86: the scalar references again, for the compiler to vectorize, under other names.
if(SLUICE_TARGET_IS_X86)
    add_library(vectorized OBJECT)
    foreach(family ${SLUICE_KERNEL_FAMILIES})
        target_sources(vectorized PRIVATE ${PROJECT_SOURCE_DIR}/kernels/${family}/scalar.c)
        target_compile_definitions(vectorized PRIVATE sl_${family}_scalar=sl_${family}_auto)
    endforeach()
    target_compile_options(vectorized PRIVATE -O3 ${SLUICE_AVX2_FLAGS})
    target_link_libraries(vectorized PRIVATE sluice_internal)
    target_link_libraries(sluice_bench PRIVATE vectorized)
endif()
