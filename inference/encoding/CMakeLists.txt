mpils_library(encoding USES mpils_ir mpils_rewrite)
