# The data and the checks of each answer are those of the tests.
if(NOT TARGET sluice_test_support)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/support support)
endif()
add_executable(sluice_bench_cache resident.c ${PROJECT_SOURCE_DIR}/tests/cache/answers.c)
target_link_libraries(sluice_bench_cache PRIVATE sluice_test_support sluice::sluice)
add_executable(sluice_bench_mapped mapped.c)
target_link_libraries(sluice_bench_mapped PRIVATE sluice_test_support sluice::sluice)
