mpils_test(proof USES mpils_test_support NEEDS product)
