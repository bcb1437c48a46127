cmake_minimum_required(VERSION 3.21)
project(sluice VERSION 0.1.0 LANGUAGES C)

option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_BENCHMARKS "Build the benchmarks" OFF)

find_package(Threads REQUIRED)
find_library(SLUICE_ZSTD_LIBRARY zstd REQUIRED)

# What every file of the library is compiled with.
add_library(sluice_internal INTERFACE)
target_include_directories(sluice_internal INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_features(sluice_internal INTERFACE c_std_11)
target_compile_options(sluice_internal INTERFACE -ffp-contract=off -fno-strict-aliasing)

# Each layer is an object library, so that it can be built and tested without those above it.
function(sluice_layer name)
    add_library(sluice_${name} OBJECT ${ARGN})
    target_link_libraries(sluice_${name} PRIVATE sluice_internal)
    set_target_properties(sluice_${name} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
endfunction()

add_library(sluice)
add_library(sluice::sluice ALIAS sluice)
foreach(layer kernels columnar cache)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
        add_subdirectory(${layer})
        target_sources(sluice PRIVATE $<TARGET_OBJECTS:sluice_${layer}>)
    endif()
endforeach()
target_include_directories(sluice PUBLIC include)
target_link_libraries(sluice PRIVATE ${SLUICE_ZSTD_LIBRARY} Threads::Threads m)
