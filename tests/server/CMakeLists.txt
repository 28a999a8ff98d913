mpils_test(server USES mpils_server mpils_test_support NEEDS product)
