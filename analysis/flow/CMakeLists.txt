mpils_library(flow USES mpils_ir mpils_store)
target_compile_options(mpils_flow PRIVATE -O2)
