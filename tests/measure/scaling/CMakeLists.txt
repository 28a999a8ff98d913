mpils_test(scaling USES mpils_scaling mpils_test_support NEEDS product)
target_compile_definitions(test_scaling PRIVATE MPILS_PATH="$<TARGET_FILE:mpils>")
