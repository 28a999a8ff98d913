find_program(NVIM nvim REQUIRED)
add_test(NAME editors_neovim
  COMMAND ${NVIM} --clean --headless -n -i NONE -l tests/editors/neovim/session.lua $<TARGET_FILE:mpils>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(editors_neovim PROPERTIES ENVIRONMENT XDG_STATE_HOME=${CMAKE_CURRENT_BINARY_DIR})
