add_subdirectory(probes)
add_subdirectory(reports)
find_package(Eigen3 CONFIG REQUIRED)

mpils_library(scaling USES mpils_profile)
target_link_libraries(mpils_scaling PRIVATE Eigen3::Eigen ${CMAKE_DL_LIBS})
set_source_files_properties(counting_build.cpp PROPERTIES COMPILE_DEFINITIONS MPILS_LLVM_MAJOR="${llvm_major}")
set_source_files_properties(least_squares.cpp PROPERTIES COMPILE_OPTIONS -O2)
