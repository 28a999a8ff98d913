mpils_test(edit USES mpils_test_support NEEDS product)
