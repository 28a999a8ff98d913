mpils_library(writing USES mpils_encoding mpils_rules)
