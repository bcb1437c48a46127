cmake_minimum_required(VERSION 3.21)
project(host CXX)

include(FetchContent)
FetchContent_Declare(sluice GIT_REPOSITORY ${SLUICE_URL} GIT_TAG ${SLUICE_COMMIT})
FetchContent_MakeAvailable(sluice)

add_executable(engine ../consumer.c)
set_source_files_properties(../consumer.c PROPERTIES LANGUAGE CXX)
target_compile_features(engine PRIVATE cxx_std_17)
target_link_libraries(engine PRIVATE sluice::sluice)
