cmake_minimum_required(VERSION 3.21)
project(host C)

set(SLUICE_PREFIX acme_)
add_subdirectory(third_party/sluice acme)
add_library(acme STATIC ../consumer.c)
target_link_libraries(acme PRIVATE acme_sluice::sluice)
target_compile_definitions(acme PRIVATE CONSUMER=acme_main)

unset(SLUICE_PREFIX)
add_subdirectory(third_party/sluice other)
add_library(other STATIC ../consumer.c)
target_link_libraries(other PRIVATE sluice::sluice)
target_compile_definitions(other PRIVATE CONSUMER=other_main)

add_executable(engine main.c)
target_link_libraries(engine PRIVATE acme other)
