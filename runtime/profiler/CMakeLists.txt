if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "mpils: building without the profiler, which needs 64-bit Linux")
  return()
endif()

add_library(mpils_profiler SHARED
            bindings.c control.c intercept.c mpi_library.c record.c sites.c table.c transfer.c wrappers.c)
set_target_properties(mpils_profiler PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_definitions(mpils_profiler PRIVATE _GNU_SOURCE)
mpils_runtime_target(mpils_profiler)

if(MPILS_RUNTIME_ALONE)
  target_compile_definitions(mpils_profiler PRIVATE MPILS_OWN_MPI)
  # It looks MPI's routines up at run time, but needs the library's name to tell it from another.
  target_link_options(mpils_profiler PRIVATE LINKER:--no-as-needed)
else()
  # It is loaded into programs of any MPI and any compiler, so it must bring none of our libraries along.
  set_target_properties(mpils_profiler PROPERTIES LINK_LIBRARIES "" INTERFACE_LINK_LIBRARIES "" SKIP_BUILD_RPATH ON
                                                  INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH OFF)
  # Over a thousand functions that only pass their arguments on.
  set_source_files_properties(wrappers.c PROPERTIES COMPILE_OPTIONS -Og)
endif()

find_package(Threads REQUIRED)
target_link_libraries(mpils_profiler PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS mpils_profiler LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
