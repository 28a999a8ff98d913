mpils_library(worker USES mpils_base)
