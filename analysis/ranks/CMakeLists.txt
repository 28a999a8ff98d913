file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
mpils_library(ranks SOURCES ${sources} USES mpils_worker mpils_ir Boost::context)
target_compile_options(mpils_ranks PRIVATE -O2)
