mpils_library(base USES Boost::headers Threads::Threads)
target_link_libraries(mpils_base PRIVATE xxhash)
target_compile_options(mpils_base PRIVATE -O2)
mpils_add_subdirectories()
