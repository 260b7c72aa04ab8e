cmake_minimum_required(VERSION 3.16)
project(walk C)

find_package(tonegraph 0.1 REQUIRED)
add_executable(walk walk.c)
target_link_libraries(walk PRIVATE tonegraph::shared)
