mpils_test(clang USES mpils_workspace mpils_worker mpils_test_support NEEDS mpils-clang)
