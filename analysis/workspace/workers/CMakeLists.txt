mpils_executable(mpils-clang SOURCES clang_main.cpp USES mpils_clang mpils_workspace)
mpils_executable(mpils-flang SOURCES flang_main.cpp USES mpils_flang mpils_workspace)
