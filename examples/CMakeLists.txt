add_library(sluice_lineitem OBJECT lineitem.c)
target_link_libraries(sluice_lineitem PUBLIC ${library}::sluice)

# Each checks its own answers.
foreach(name demo kernels budget threads)
    add_executable(sluice_example_${name} ${name}.c)
    target_link_libraries(sluice_example_${name} PRIVATE sluice_lineitem Threads::Threads)
    set_target_properties(sluice_example_${name} PROPERTIES OUTPUT_NAME sluice_${name})
    if(SLUICE_BUILD_TESTS)
        add_test(NAME example_${name} COMMAND sluice_example_${name})
    endif()
endforeach()
