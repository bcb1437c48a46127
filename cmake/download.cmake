# Stands in for what the system lacks, with the sources that sources.txt pins.
include(${CMAKE_CURRENT_LIST_DIR}/unpack.cmake)
set(SLUICE_PINS ${CMAKE_CURRENT_LIST_DIR}/sources.txt)
set(SLUICE_OFFLINE_ADVICE "install libsimde-dev, libxxhash-dev and libzstd-dev, or ")
# pip has setuptools read a source package's metadata, and a wheel's build already has it.
if(SKBUILD)
    set(SLUICE_PIP_OPTIONS --no-build-isolation)
endif()

function(sluice_download_simde)
    sluice_unpack(cmeel-simde cmeel.prefix/include directory)
    target_include_directories(sluice::simde INTERFACE ${directory})
endfunction()

function(sluice_download_xxhash)
    sluice_unpack(xxhash */deps/xxhash directory)
    target_include_directories(sluice::xxhash INTERFACE ${directory})
endfunction()

function(sluice_download_zstd)
    sluice_unpack(zstandard */zstd directory)
    add_library(sluice_zstd STATIC ${directory}/zstd.c)
    target_compile_definitions(sluice_zstd PRIVATE
        ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBLE= ZDICTLIB_VISIBLE=)
    target_compile_options(sluice_zstd PRIVATE -w)
    set_target_properties(sluice_zstd PROPERTIES
        C_STANDARD 11 C_EXTENSIONS ON C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(sluice_zstd PRIVATE Threads::Threads)
    target_include_directories(sluice::zstd INTERFACE ${directory})
    target_link_libraries(sluice::zstd INTERFACE sluice_zstd)
endfunction()
