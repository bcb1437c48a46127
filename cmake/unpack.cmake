# Pinned packages of sources. They come through pip, so that the user's index, proxy and certificates
# apply. The includer sets SLUICE_PINS to their requirements file, and may set SLUICE_PIP_OPTIONS
# and SLUICE_OFFLINE_ADVICE.
set(SLUICE_DOWNLOAD_DIR ${PROJECT_BINARY_DIR}/downloads
    CACHE PATH "Where downloads are kept. What is already there is not fetched")

function(sluice_pip_download package requirements)
    message(STATUS "Downloading ${package}")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    file(WRITE ${PROJECT_BINARY_DIR}/${package}.txt "${requirements}")
    execute_process(
        COMMAND ${Python_EXECUTABLE} -m pip download --no-deps --no-input ${SLUICE_PIP_OPTIONS}
            --requirement ${PROJECT_BINARY_DIR}/${package}.txt --dest ${SLUICE_DOWNLOAD_DIR}
        RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
    if(failed)
        message(NOTICE "${log}")
        message(FATAL_ERROR "pip could not download ${package}, for the reason above. Without a "
            "network, ${SLUICE_OFFLINE_ADVICE}set SLUICE_DOWNLOAD_DIR as docs/vendoring.md describes.")
    endif()
endfunction()

# Unpacks a package, and sets `directory` to the one in it that matches `pattern`.
function(sluice_unpack package pattern directory)
    file(STRINGS ${SLUICE_PINS} pin REGEX "^${package}==")
    file(STRINGS ${SLUICE_PINS} options REGEX "^--")
    string(REGEX MATCH "==([^ ]+) --hash=sha256:(.+)" pin "${pin}")
    set(version ${CMAKE_MATCH_1})
    set(expected ${CMAKE_MATCH_2})
    string(REPLACE - _ stem ${package})

    file(GLOB archive ${SLUICE_DOWNLOAD_DIR}/${stem}-${version}[-.]*)
    if(NOT archive)
        sluice_pip_download(${package} "${package}${pin}\n${options}\n")
        file(GLOB archive ${SLUICE_DOWNLOAD_DIR}/${stem}-${version}[-.]*)
    endif()
    list(GET archive -1 archive)
    file(SHA256 ${archive} found)
    if(NOT found STREQUAL expected)
        message(FATAL_ERROR "${archive} has the SHA-256 ${found}, not ${expected}. "
            "Delete it, and it is downloaded again.")
    endif()

    set(unpacked ${PROJECT_BINARY_DIR}/sources/${stem}-${version})
    if(NOT EXISTS ${unpacked})
        file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${unpacked}.part)
        file(RENAME ${unpacked}.part ${unpacked})
    endif()
    file(GLOB match ${unpacked}/${pattern})
    set(${directory} ${match} PARENT_SCOPE)
endfunction()
