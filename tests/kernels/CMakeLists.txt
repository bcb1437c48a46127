add_executable(check_kernels
    main.c buffers.c known.c public.c packed.c compare.c bitmap.c reduce.c lanes.c text.c)
target_link_libraries(check_kernels PRIVATE sluice_kernels sluice_internal)

add_test(NAME kernels COMMAND check_kernels)
set_tests_properties(kernels PROPERTIES LABELS portable)
