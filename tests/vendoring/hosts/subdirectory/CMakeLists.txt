cmake_minimum_required(VERSION 3.21)
project(host C)

# Settings of the host's, which Sluice inherits and must survive.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD ON)
add_compile_options(-ffast-math)
enable_testing()

add_executable(engine ../consumer.c)
add_subdirectory(third_party/sluice)
target_link_libraries(engine PRIVATE sluice::sluice)

add_library(plugin SHARED ../consumer.c)
target_compile_definitions(plugin PRIVATE CONSUMER=plugin_main)
target_link_libraries(plugin PRIVATE sluice::sluice)

add_library(bystander OBJECT ../consumer.c)
target_include_directories(bystander PRIVATE third_party/sluice/include)
