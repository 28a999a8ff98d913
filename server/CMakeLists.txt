file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
mpils_library(server SOURCES ${sources} USES mpils_driver mpils_protocol)
target_link_libraries(mpils_server PRIVATE spdlog::spdlog)
target_compile_definitions(mpils_server PUBLIC MPILS_VERSION="${PROJECT_VERSION}")

mpils_executable(mpils SOURCES main.cpp USES mpils_server)
# Parsing the command line takes no time, but optimising CLI11 does.
target_compile_options(mpils PRIVATE -O0)
