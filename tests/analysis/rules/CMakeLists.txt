mpils_test(rules USES mpils_test_support NEEDS product)
mpils_add_subdirectories()
