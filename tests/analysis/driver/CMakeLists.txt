mpils_test(driver USES mpils_test_support NEEDS product)
