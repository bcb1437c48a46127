cmake_minimum_required(VERSION 3.21)
project(host C)

add_subdirectory(third_party)
add_executable(engine ../consumer.c)
target_link_libraries(engine PRIVATE sluice::sluice)
