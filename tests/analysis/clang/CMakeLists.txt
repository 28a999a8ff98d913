mpils_test(clang USES mpils_project mpils_worker mpils_test_support NEEDS mpils-clang)
