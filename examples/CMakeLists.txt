add_executable(sluice_demo demo.c lineitem.c)
target_link_libraries(sluice_demo PRIVATE sluice::sluice)

if(SLUICE_BUILD_TESTS)
    add_test(NAME demo COMMAND sluice_demo)
endif()
