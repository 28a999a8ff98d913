cmake_minimum_required(VERSION 3.28)
project(mpils VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Targets.cmake)

# Everything a user runs. Executables join it through mpils_executable.
add_custom_target(product)

enable_testing()
mpils_add_subdirectories()
