# The store, the flow facts and the runs are compiled once more, and these copies shadow the libraries.
file(GLOB_RECURSE analyses CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/analysis/store/*.cpp
  ${PROJECT_SOURCE_DIR}/analysis/flow/*.cpp ${PROJECT_SOURCE_DIR}/analysis/ranks/*.cpp)
mpils_test(sanitized SOURCES ../ide/store_test.cpp ../rules/snapshot_test.cpp ${analyses}
  USES mpils_test_support NEEDS product)

# Ranks run on stacks of their own, which the sanitizer can't follow.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(test_sanitized PRIVATE ${sanitizers} --param=asan-stack=0)
target_link_options(test_sanitized PRIVATE ${sanitizers})
# Names, types and regions are interned for the life of the process.
set_tests_properties(sanitized PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

file(GLOB machine CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/analysis/ranks/machine/*.cpp)
set_target_properties(test_sanitized PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${machine} PROPERTIES UNITY_GROUP machine)
