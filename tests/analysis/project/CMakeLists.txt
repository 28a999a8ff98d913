mpils_test(project USES mpils_project mpils_test_support)
