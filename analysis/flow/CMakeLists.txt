mpils_library(flow USES mpils_ir)
