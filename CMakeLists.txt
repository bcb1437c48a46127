cmake_minimum_required(VERSION 3.21)
project(sluice VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "Tables cached as compressed columns, and scanned without decompressing them")

option(SLUICE_BUILD_TESTS "Build the tests" OFF)
option(SLUICE_BUILD_FUZZERS "With the tests, build the libFuzzer targets (needs clang)" OFF)
option(SLUICE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(SLUICE_BUILD_EXAMPLES "Build the examples" OFF)
option(SLUICE_BUILD_PYTHON "Build the Python extension" OFF)
option(SLUICE_BUILD_SPARK "Build the native library of the Spark jar" OFF)
option(SLUICE_EMULATE_NEON "On x86, also build the NEON kernels, to test them" OFF)
option(SLUICE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
sluice_find_headers(simde simde/simde-common.h simde::simde simde)
set(SLUICE_LIBRARIES sluice::zstd sluice::xxhash Threads::Threads m)

# What every file of the library is compiled with, and every test that sees its private headers.
add_library(sluice_internal INTERFACE)
target_include_directories(sluice_internal INTERFACE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_features(sluice_internal INTERFACE c_std_11)
target_compile_options(sluice_internal INTERFACE -ffp-contract=off -fno-strict-aliasing)
target_link_libraries(sluice_internal INTERFACE sluice::simde ${SLUICE_LIBRARIES})

# Each layer is an object library, so that it can be built and tested without those above it.
function(sluice_layer name)
    add_library(sluice_${name} OBJECT ${ARGN})
    target_link_libraries(sluice_${name} PRIVATE sluice_internal)
    set_target_properties(sluice_${name} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    if(SLUICE_BUILD_FUZZERS)
        target_compile_options(sluice_${name} PRIVATE -fsanitize=fuzzer-no-link)
    endif()
endfunction()

add_library(sluice)
add_library(sluice::sluice ALIAS sluice)
foreach(layer kernels columnar cache)
    add_subdirectory(${layer})
    target_sources(sluice PRIVATE $<TARGET_OBJECTS:sluice_${layer}>)
endforeach()
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sluice PRIVATE ${SLUICE_LIBRARIES})
set_target_properties(sluice PROPERTIES
    LINKER_LANGUAGE C VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Keeps the symbols of static dependencies out of a shared object. Debian's libzstd.a, which is not
# position-independent, links only this way.
set(SLUICE_HIDE_DEPENDENCIES $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
target_link_options(sluice PRIVATE ${SLUICE_HIDE_DEPENDENCIES})

if(SLUICE_INSTALL)
    include(cmake/install.cmake)
endif()
if(SLUICE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(SLUICE_BUILD_BENCHMARKS)
    foreach(directory perf/kernels perf/cache)
        if(EXISTS ${PROJECT_SOURCE_DIR}/${directory}/CMakeLists.txt)
            add_subdirectory(${directory})
        endif()
    endforeach()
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
