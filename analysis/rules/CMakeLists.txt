file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(rule_objects SOURCES ${sources} USES mpils_ir mpils_flow mpils_ranks mpils_rewrite)

# Nothing refers to a rule's file by name, so the linker must be told to keep it.
add_library(mpils_rules INTERFACE)
target_link_libraries(mpils_rules INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,mpils_rule_objects>)
