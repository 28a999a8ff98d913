mpils_test(ide USES mpils_test_support NEEDS product)
