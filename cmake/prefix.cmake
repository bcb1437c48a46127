# Puts SLUICE_PREFIX before every symbol. The names are read from the sources, so there is no list
# to keep. Private types are renamed along with the symbols, which does no harm.
if(NOT SLUICE_PREFIX MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "SLUICE_PREFIX must be a C identifier, not \"${SLUICE_PREFIX}\"")
endif()

# Writes `header`, to rename what `pattern` finds in the files that the globs match.
function(sluice_rename header pattern)
    file(GLOB_RECURSE files ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    set(names "")
    foreach(file IN LISTS files)
        file(READ ${file} text)
        string(REGEX MATCHALL "${pattern}" found "${text}")
        list(APPEND names ${found})
    endforeach()
    list(REMOVE_DUPLICATES names)
    list(TRANSFORM names REPLACE "([^(]+).*" "#define \\1 ${SLUICE_PREFIX}\\1\n")
    string(CONCAT macros ${names})
    file(CONFIGURE OUTPUT ${header} CONTENT "/* Generated for SLUICE_PREFIX. */\n${macros}")
endfunction()

sluice_rename(include/sluice/prefix.h "sluice_[a-z0-9_]+[(]" include/*.h)
foreach(target ${library} ${library}_internal)
    target_compile_definitions(${target} INTERFACE SLUICE_PREFIXED)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
endforeach()

list(TRANSFORM layers APPEND /*.c OUTPUT_VARIABLE sources)
sluice_rename(private_prefix.h "sl_[a-z0-9_]+" ${sources})
target_compile_options(${library}_internal INTERFACE -include${PROJECT_BINARY_DIR}/private_prefix.h)
