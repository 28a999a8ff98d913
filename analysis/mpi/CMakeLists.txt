mpils_library(mpi USES mpils_source)
