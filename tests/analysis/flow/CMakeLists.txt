mpils_test(flow USES mpils_test_support mpils_hover NEEDS product)
