file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(ranks SOURCES ${sources} USES mpils_flow mpils_worker mpils_ir Boost::context)
target_compile_options(mpils_ranks PRIVATE -O2)

# The interpreter takes millions of tiny steps, whose functions must be inlined across its files.
file(GLOB machine CONFIGURE_DEPENDS machine/*.cpp)
set_target_properties(mpils_ranks PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${machine} PROPERTIES UNITY_GROUP machine)
