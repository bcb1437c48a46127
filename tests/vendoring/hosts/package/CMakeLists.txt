cmake_minimum_required(VERSION 3.21)
project(host C)

add_executable(engine ../consumer.c)
find_package(sluice 0.1 REQUIRED)
target_link_libraries(engine PRIVATE sluice::sluice)

# Another part of the host may look for it again.
find_package(sluice REQUIRED)
