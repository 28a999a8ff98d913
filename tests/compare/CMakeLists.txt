add_executable(compare_builds main.cpp difference.cpp results.cpp)
target_link_libraries(compare_builds PRIVATE mpils_profile mpils_protocol mpils_test_support)
mpils_apply_settings(compare_builds)
target_compile_options(compare_builds PRIVATE -O0)

mpils_test(compare SOURCES compare_test.cpp USES mpils_test_support NEEDS compare_builds product)
