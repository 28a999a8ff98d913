mpils_library(assistant USES mpils_ide mpils_inference)
