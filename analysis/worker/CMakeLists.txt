mpils_library(worker USES mpils_ir Threads::Threads)
