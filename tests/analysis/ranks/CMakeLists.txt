mpils_test(ranks USES mpils_test_support NEEDS product)
