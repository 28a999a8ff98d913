mpils_test(check USES mpils_protocol mpils_test_support NEEDS product)
