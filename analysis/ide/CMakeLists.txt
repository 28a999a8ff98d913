file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(ide SOURCES ${sources} USES mpils_parallelize mpils_rules mpils_workspace)
