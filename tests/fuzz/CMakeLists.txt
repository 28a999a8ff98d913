# tests/fuzz/run builds the real thing with Clang. This keeps the source compiling, and gives clang-tidy its flags.
mpils_library(fuzz_targets USES mpils_ide mpils_protocol mpils_weights)
target_compile_options(mpils_fuzz_targets PRIVATE -O0)
