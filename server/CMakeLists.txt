file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
mpils_library(server SOURCES ${sources} USES mpils_assistant mpils_protocol mpils_scaling_reports)
target_link_libraries(mpils_server PRIVATE spdlog::spdlog)
target_compile_definitions(mpils_server PUBLIC MPILS_VERSION="${PROJECT_VERSION}")

mpils_executable(mpils SOURCES cli/main.cpp USES mpils_server)
# Parsing the command line takes no time, but optimising CLI11 does.
target_compile_options(mpils PRIVATE -O0)

# Each diagnostic links to its entry here.
configure_file(${PROJECT_SOURCE_DIR}/docs/rules.md ${PROJECT_BINARY_DIR}/share/mpils/rules.md COPYONLY)
install(FILES ${PROJECT_SOURCE_DIR}/docs/rules.md DESTINATION share/mpils)
