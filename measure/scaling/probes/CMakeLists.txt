# What `mpils scaling` puts into compilers, builds and programs. None of it links into mpils.
find_package(LLVM CONFIG REQUIRED)

add_library(mpils_count_blocks MODULE count_blocks.cpp)
target_include_directories(mpils_count_blocks SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# It takes LLVM from the compiler that loads it. Optimising LLVM's headers would cost more than it saves.
target_compile_options(mpils_count_blocks PRIVATE -O0)
add_library(mpils_counters STATIC counters.c)
add_library(mpils_record_commands MODULE record_commands.c)

set(folder ${PROJECT_BINARY_DIR}/lib/mpils)
foreach(probe mpils_count_blocks mpils_counters mpils_record_commands)
  mpils_apply_settings(${probe})
  set_target_properties(${probe} PROPERTIES POSITION_INDEPENDENT_CODE ON LIBRARY_OUTPUT_DIRECTORY ${folder}
                                            ARCHIVE_OUTPUT_DIRECTORY ${folder})
  add_dependencies(product ${probe})
  install(TARGETS ${probe} DESTINATION lib/mpils)
endforeach()

configure_file(calibrate.c ${PROJECT_BINARY_DIR}/share/mpils/calibrate.c COPYONLY)
install(FILES calibrate.c DESTINATION share/mpils)

set(llvm_major ${LLVM_VERSION_MAJOR} PARENT_SCOPE)
