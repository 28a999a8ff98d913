mpils_library(edit USES mpils_ir)
