add_library(test_readings STATIC readings.c)
target_link_libraries(test_readings PUBLIC sluice_test_support sluice::sluice)

add_executable(check_queries queries.c)
target_link_libraries(check_queries PRIVATE test_readings m)
add_test(NAME queries COMMAND check_queries)
set_tests_properties(queries PROPERTIES LABELS portable)

if(TARGET PkgConfig::Criterion)
    add_executable(test_columnar encodings.c exact_sum.c executor.c number.c table.c
        validate.c)
    target_link_libraries(test_columnar PRIVATE test_readings PkgConfig::Criterion m)
    add_test(NAME columnar COMMAND test_columnar)
endif()
