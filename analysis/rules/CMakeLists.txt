file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(uses mpils_ir mpils_flow)
foreach(component ranks rewrite)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../${component}/CMakeLists.txt)
    list(APPEND uses mpils_${component})
  endif()
endforeach()
mpils_library(rule_objects SOURCES ${sources} USES ${uses})

# Nothing refers to a rule's file by name, so the linker must be told to keep it.
add_library(mpils_rules INTERFACE)
target_link_libraries(mpils_rules INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,mpils_rule_objects>)
