file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(rule_objects SOURCES ${sources} USES mpils_ir mpils_flow mpils_ranks mpils_fields mpils_edit mpils_worker)

# Nothing refers to a rule's file by name, so the linker must be told to keep it.
add_library(mpils_rules INTERFACE)
target_link_libraries(mpils_rules INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,mpils_rule_objects>)

# The rules that watch rank runs are short and share heavy headers, so they compile in two groups.
set_target_properties(mpils_rule_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_UNIQUE_ID registration)
foreach(source IN LISTS sources)
  file(STRINGS ${source} monitors REGEX "monitorOf<")
  if(monitors AND source MATCHES "/(matching|collective|argument)/")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP messages)
  elseif(monitors)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP objects)
  endif()
endforeach()
