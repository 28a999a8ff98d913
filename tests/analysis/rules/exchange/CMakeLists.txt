mpils_test(plans USES mpils_test_support NEEDS product)
target_compile_definitions(test_plans PRIVATE
  LIBRARY_FOLDER="$<TARGET_FILE_DIR:mpils_exchange>"
  MODULE_FOLDER="${PROJECT_BINARY_DIR}/runtime/exchange/modules"
  HEADER_FOLDER="${PROJECT_SOURCE_DIR}/runtime/exchange/include")
