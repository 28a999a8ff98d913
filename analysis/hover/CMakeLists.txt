mpils_library(hover USES mpils_flow)
