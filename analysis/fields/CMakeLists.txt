file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(fields SOURCES ${sources} USES mpils_flow mpils_ranks mpils_ir)
target_compile_options(mpils_fields PRIVATE -O2)

# The tracer's small steps must be inlined across its files.
file(GLOB tracer CONFIGURE_DEPENDS tracer/*.cpp)
set_target_properties(mpils_fields PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${tracer} PROPERTIES UNITY_GROUP tracer)
