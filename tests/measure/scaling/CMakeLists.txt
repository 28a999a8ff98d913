mpils_test(scaling USES mpils_scaling mpils_test_support NEEDS product)
target_compile_definitions(test_scaling PRIVATE MPILS_PATH="$<TARGET_FILE:mpils>")
# Its ranks spin while they wait, so they need both cores.
set_tests_properties(scaling PROPERTIES RUN_SERIAL TRUE)
