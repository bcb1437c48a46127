find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    sluice_missing("Python 3.11 or later, with Python.h" python3-dev python3-devel)
endif()

# On the limited API, so that one wheel serves every later Python.
Python_add_library(sluice_python MODULE
    core/action.c core/arrow.c core/batch.c core/cache.c core/constant.c core/context.c core/cursor.c
    core/gate.c core/host.c core/module.c core/plan.c core/relay.c core/scope.c core/step.c core/term.c
    core/datafusion.c core/listing.c core/loan.c core/polars.c core/snapshot.c core/values.c)
target_compile_definitions(sluice_python PRIVATE Py_LIMITED_API=0x030B0000)

# Linked as objects, so that the whole C API is exported: see <sluice/loan.h>.
list(TRANSFORM layers PREPEND ${library}_ OUTPUT_VARIABLE objects)
target_link_libraries(sluice_python PRIVATE ${objects} sluice::sluice)
target_link_options(sluice_python PRIVATE
    ${SLUICE_HIDE_DEPENDENCIES} $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic>)
set_target_properties(sluice_python PROPERTIES
    OUTPUT_NAME _core SUFFIX .abi3.so C_VISIBILITY_PRESET hidden)

install(TARGETS sluice_python DESTINATION sluice COMPONENT python)
