mpils_test(profiler USES mpils_server mpils_test_support NEEDS mpils mpils-lines mpils_profiler)
# Its ranks spin while they wait, so they need both cores.
set_tests_properties(profiler PROPERTIES RUN_SERIAL TRUE)
