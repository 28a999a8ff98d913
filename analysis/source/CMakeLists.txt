mpils_library(source)
