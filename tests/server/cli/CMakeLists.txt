mpils_test(cli USES mpils_protocol mpils_test_support NEEDS product)
