set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME install
  COMMAND sh -c [[rm -rf "$2" && packaging/install.sh "$1" "$2" && packaging/try.sh "$2" &&
                  tests/packaging/glibc.sh "$2" && rm -rf "$2"]]
          sh ${PROJECT_BINARY_DIR} ${prefix}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
