# Defines sluice::zstd and sluice::xxhash, for the build and for users of an installed static
# library. Each stands for the host's own target if it has one, and otherwise for the system's copy.
# To choose a copy, set SLUICE_<name>_INCLUDE_DIR and SLUICE_<name>_LIBRARY.

# Makes sluice::<name> stand for the first of the remaining arguments that is a target, or else for
# the directory that holds `header`. Every copy of Sluice in a build shares the first one's choice.
function(sluice_find_headers name header)
    if(TARGET sluice::${name})
        return()
    endif()
    add_library(sluice::${name} INTERFACE IMPORTED GLOBAL)
    foreach(target IN LISTS ARGN)
        if(TARGET ${target})
            target_link_libraries(sluice::${name} INTERFACE ${target})
            return()
        endif()
    endforeach()
    find_path(SLUICE_${name}_INCLUDE_DIR ${header} REQUIRED)
    target_include_directories(sluice::${name} INTERFACE ${SLUICE_${name}_INCLUDE_DIR})
endfunction()

# The same for a dependency that is also linked.
function(sluice_find_library name header)
    sluice_find_headers(${name} ${header} ${ARGN})
    get_target_property(from_host sluice::${name} INTERFACE_LINK_LIBRARIES)
    if(NOT from_host)
        find_library(SLUICE_${name}_LIBRARY ${name} REQUIRED)
        target_link_libraries(sluice::${name} INTERFACE ${SLUICE_${name}_LIBRARY})
    endif()
endfunction()

find_package(Threads REQUIRED)
sluice_find_library(zstd zstd.h
    zstd::libzstd zstd::libzstd_shared zstd::libzstd_static libzstd_shared libzstd_static)
sluice_find_library(xxhash xxhash.h xxHash::xxhash xxhash)
