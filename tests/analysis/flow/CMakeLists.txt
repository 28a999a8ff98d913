mpils_test(flow USES mpils_test_support NEEDS product)
