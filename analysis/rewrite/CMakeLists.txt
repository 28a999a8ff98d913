mpils_library(rewrite USES mpils_ir)
