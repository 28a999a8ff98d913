mpils_library(ir USES mpils_mpi mpils_base Boost::headers)
target_compile_options(mpils_ir PRIVATE -O2)
