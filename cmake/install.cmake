# The library, its headers, and what find_package, pkg-config and CPack need.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
get_target_property(library_type sluice TYPE)

install(TARGETS sluice EXPORT sluice-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/sluice TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

configure_file(cmake/sluice-config.cmake.in sluice-config.cmake @ONLY)
write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT sluice-targets NAMESPACE sluice:: DESTINATION ${package_dir})
install(FILES
    cmake/dependencies.cmake
    ${PROJECT_BINARY_DIR}/sluice-config.cmake
    ${PROJECT_BINARY_DIR}/sluice-config-version.cmake
    DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that an installed tree can be moved.
file(RELATIVE_PATH pc_includedir
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(library_type STREQUAL SHARED_LIBRARY)
    set(pc_libs_private "-lzstd -lxxhash -pthread -lm")
else()
    set(pc_libs "-lzstd -lxxhash -pthread -lm")
endif()
configure_file(cmake/sluice.pc.in sluice.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sluice.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    include(CPack)
endif()
