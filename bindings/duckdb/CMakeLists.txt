cmake_minimum_required(VERSION 3.21)
project(sluice_duckdb LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/unpack.cmake)
set(SLUICE_PINS ${PROJECT_SOURCE_DIR}/sources.txt)
sluice_unpack(duckdb */external/duckdb duckdb)

# It links neither DuckDB nor Sluice: their Python modules export both. As one unit, it parses
# DuckDB's headers once.
add_library(sluice MODULE
    src/action.cc src/columns.cc src/extension.cc src/filters.cc src/fold.cc src/join_filter.cc
    src/outlet.cc src/plan.cc src/result.cc src/runtime.cc src/scan.cc src/table.cc src/translate.cc)
target_compile_definitions(sluice PRIVATE DUCKDB_BUILD_LOADABLE_EXTENSION NDEBUG)
target_include_directories(sluice PRIVATE ${root}/include)
target_include_directories(sluice SYSTEM PRIVATE ${duckdb}/src/include
    ${duckdb}/third_party/fmt/include ${duckdb}/third_party/utf8proc/include
    ${duckdb}/third_party/concurrentqueue)
target_link_options(sluice PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(sluice PROPERTIES PREFIX "" SUFFIX .duckdb_extension CXX_STANDARD 17
    CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Stripping would remove the footer, so that comes after it.
find_package(Python REQUIRED COMPONENTS Interpreter)
install(TARGETS sluice DESTINATION sluice_duckdb)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\"
    \"${PROJECT_SOURCE_DIR}/footer.py\"
    \"\${CMAKE_INSTALL_PREFIX}/sluice_duckdb/sluice.duckdb_extension\")")
