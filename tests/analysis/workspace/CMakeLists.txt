mpils_test(workspace USES mpils_workspace mpils_test_support NEEDS product)
