cmake_minimum_required(VERSION 3.25)
project(edgetop VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Exact top-N boards for a CDN")

option(EDGETOP_TESTS "Build the tests" OFF)
option(EDGETOP_FUZZ "Link the fuzz targets with libFuzzer; needs clang" OFF)
option(EDGETOP_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Targets.cmake)

add_subdirectory(protocol)
add_subdirectory(service)
add_subdirectory(agent)
add_subdirectory(aggregator)
add_subdirectory(cli)
add_subdirectory(packaging)

if(EDGETOP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
