mpils_test(rewrite USES mpils_test_support NEEDS product)
