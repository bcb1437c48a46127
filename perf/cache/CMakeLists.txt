# The data and the checks of each answer are those of the tests.
set(shared support/arrays.c support/check.c support/source.c cache/answers.c)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/tests/)
add_executable(sluice_bench_cache resident.c ${shared})
target_link_libraries(sluice_bench_cache PRIVATE sluice::sluice sluice_internal)
