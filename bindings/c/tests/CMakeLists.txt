cmake_minimum_required(VERSION 3.16)
project(tonegraph_tests C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-g -Wall -Wextra -Wpedantic -Wconversion -Werror)
find_package(tonegraph 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(c_tests main.c support.c assets.c errors.c game.c nodes.c world.c)
target_link_libraries(c_tests PRIVATE tonegraph::shared m)

add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE tonegraph::static Threads::Threads)
