mpils_library(frontend USES mpils_ir)
target_compile_options(mpils_frontend PRIVATE -O2)
mpils_add_subdirectories()
