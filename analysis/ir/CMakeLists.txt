mpils_library(ir USES mpils_mpi mpils_source Boost::headers)
