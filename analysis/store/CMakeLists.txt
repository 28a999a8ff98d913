mpils_library(store USES mpils_ir mpils_worker)
