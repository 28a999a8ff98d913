mpils_test(fields USES mpils_test_support NEEDS product)
