# Builds a mpils-train that only fits, calibrates and evaluates, for a machine without Clang, Flang and MPI.
# It needs LibTorch and xxHash, and the headers of Boost and CLI11.
cmake_minimum_required(VERSION 3.28)
project(mpils-train LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(PROJECT_SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../.. ABSOLUTE)
include(${PROJECT_SOURCE_DIR}/cmake/Targets.cmake)
find_package(Boost CONFIG REQUIRED)

foreach(folder analysis/base analysis/mpi analysis/ir inference/encoding inference/network inference/decoding
        inference/train)
  add_subdirectory(${PROJECT_SOURCE_DIR}/${folder} ${folder})
endforeach()

add_executable(mpils-train ../main.cpp)
target_link_libraries(mpils-train PRIVATE mpils_training)
target_compile_definitions(mpils-train PRIVATE MPILS_TRAIN_ALONE)
