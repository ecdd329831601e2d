cmake_minimum_required(VERSION 3.16)
project(example LANGUAGES C)

find_package(edgetop REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE edgetop::edgetop)
