mpils_library(mpi USES mpils_base)

# The checker parses programs with the exchange library's own header.
set(header ${PROJECT_SOURCE_DIR}/runtime/exchange/include/mpils/exchange.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
file(CONFIGURE OUTPUT plan_header.inc CONTENT "R\"header(@text@)header\"\n" @ONLY)
set_source_files_properties(plans.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
