cmake_minimum_required(VERSION 3.21)
project(sluice VERSION 0.2.0 LANGUAGES C
    DESCRIPTION "Tables cached as compressed columns, and scanned without decompressing them")

option(SLUICE_KERNELS_ONLY "Build only the kernels, which need SIMDe and nothing else" OFF)
option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_FUZZERS "With the tests, build the libFuzzer targets (needs clang)" OFF)
option(SLUICE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(SLUICE_BUILD_EXAMPLES "Build the examples" OFF)
option(SLUICE_BUILD_PYTHON "Build the Python extension" OFF)
option(SLUICE_BUILD_SPARK "Build the native library of the Spark jar" OFF)
option(SLUICE_DOWNLOAD "Download the dependencies that the system lacks, with pip" OFF)
option(SLUICE_EMULATE_AVX512 "On x86, build the AVX-512 kernels for AVX2, to test them" OFF)
option(SLUICE_EMULATE_NEON "On x86, also build the NEON kernels, to test them" OFF)
option(SLUICE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
set(SLUICE_PREFIX "" CACHE STRING "Put before every symbol, so that two copies can be linked")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# Under a host that names no kind of build, Sluice's directories are optimised. The flag comes first,
# so that any -O of the host's overrides it.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_C_FLAGS "-O3 ")
endif()

include(cmake/dependencies.cmake)
if(SLUICE_DOWNLOAD)
    include(cmake/download.cmake)
endif()
sluice_find_header(simde simde/simde-common.h "SIMDE_VERSION >= HEDLEY_VERSION_ENCODE(0, 7, 4)"
    libsimde-dev simde-devel simde::simde simde)
set(layers kernels)
set(header_libraries sluice::simde)
set(SLUICE_LIBRARIES m)
if(SLUICE_KERNELS_ONLY)
    foreach(part TESTS BENCHMARKS EXAMPLES PYTHON SPARK)
        if(SLUICE_BUILD_${part})
            message(FATAL_ERROR "SLUICE_BUILD_${part} needs more than SLUICE_KERNELS_ONLY builds")
        endif()
    endforeach()
else()
    find_package(Threads REQUIRED)
    sluice_find_zstd("${SLUICE_DOWNLOAD}")
    sluice_find_header(xxhash xxhash.h "XXH_VERSION_NUMBER >= 800"
        libxxhash-dev xxhash-devel xxHash::xxhash xxhash)
    list(APPEND layers columnar cache)
    list(PREPEND header_libraries sluice::xxhash)
    list(PREPEND SLUICE_LIBRARIES sluice::zstd Threads::Threads)
endif()
set(library ${SLUICE_PREFIX}sluice)

# What every file of the library is compiled with, and every test that sees its private headers.
add_library(${library}_internal INTERFACE)
target_include_directories(${library}_internal INTERFACE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_features(${library}_internal INTERFACE c_std_11)
target_compile_options(${library}_internal INTERFACE
    -fno-fast-math -ffp-contract=off -fno-strict-aliasing)
target_link_libraries(${library}_internal INTERFACE ${SLUICE_LIBRARIES} ${header_libraries})

# A static library exports nothing, so it stays private to a shared object that it is linked into.
# Python's module does export the API, for engines that read its datasets.
if(NOT BUILD_SHARED_LIBS AND NOT SLUICE_BUILD_PYTHON)
    target_compile_definitions(${library}_internal INTERFACE SLUICE_API=)
endif()

# Each layer is an object library, so that it can be built and tested without those above it.
function(sluice_layer name)
    set(target ${library}_${name})
    add_library(${target} OBJECT ${ARGN})
    target_link_libraries(${target} PRIVATE ${library}_internal)
    set_target_properties(${target} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
    if(SLUICE_BUILD_FUZZERS)
        target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endif()
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

add_library(${library})
add_library(${library}::sluice ALIAS ${library})
foreach(layer IN LISTS layers)
    add_subdirectory(${layer})
endforeach()
target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(${library} PRIVATE ${SLUICE_LIBRARIES})
# The layout of the public structs may change with the minor version.
set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

sluice_is_static(sluice::zstd zstd_is_static)
if(zstd_is_static AND NOT SLUICE_KERNELS_ONLY)
    set_property(SOURCE columnar/format/codec.c TARGET_DIRECTORY ${library}_columnar
        APPEND PROPERTY COMPILE_DEFINITIONS SL_STATIC_ZSTD)
endif()

# Keeps the symbols of static dependencies out of a shared object.
set(SLUICE_HIDE_DEPENDENCIES $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
target_link_options(${library} PRIVATE ${SLUICE_HIDE_DEPENDENCIES})

if(SLUICE_PREFIX)
    include(cmake/prefix.cmake)
endif()
if(SLUICE_INSTALL)
    include(cmake/install.cmake)
endif()
if(SLUICE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(SLUICE_BUILD_BENCHMARKS)
    add_subdirectory(perf/kernels)
    add_subdirectory(perf/cache)
    add_subdirectory(perf/engine)
endif()
if(SLUICE_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(SLUICE_BUILD_PYTHON)
    add_subdirectory(bindings/python)
endif()
if(SLUICE_BUILD_SPARK)
    add_subdirectory(bindings/spark)
endif()
