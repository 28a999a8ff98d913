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

# The headers cost more to compile than the code, so each folder reads them once.
set_target_properties(test_sanitized PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS analyses)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
