find_package(Clang CONFIG REQUIRED)

# Users may have no compiler of their own, so their code is parsed against the headers that mpils was built with.
set(cxx_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set(c_folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(FILTER cxx_folders INCLUDE REGEX "/c\\+\\+")
list(FILTER c_folders INCLUDE REGEX "/usr/include$")
set(folders ${cxx_folders} ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include ${c_folders})
# They count from the prefix of Clang's library, and move with it into an install or a package.
string(REPLACE "${LLVM_INSTALL_PREFIX}/" "" folders "${folders}")
list(JOIN folders "\n" lines)
file(WRITE ${PROJECT_BINARY_DIR}/header-folders.txt "${lines}\n")
list(JOIN folders ":" folders)

mpils_library(clang USES mpils_frontend clang-cpp LLVM ${CMAKE_DL_LIBS})
target_include_directories(mpils_clang SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
target_compile_definitions(mpils_clang PRIVATE MPILS_TOOLCHAIN_FOLDERS="${folders}")

# Clang's headers cost far more to compile than the code that uses them, so each group reads them once.
set_target_properties(mpils_clang PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(
  body_lowering.cpp c_library.cpp calls.cpp exceptions.cpp expressions.cpp faulty_code.cpp names.cpp objects.cpp
  operators.cpp statements.cpp std_containers.cpp std_functions.cpp types.cpp unit_lowering.cpp PROPERTIES UNITY_GROUP lowering)
set_source_files_properties(arguments.cpp compilation.cpp files.cpp parser.cpp recovery.cpp shared_preambles.cpp
  source_map.cpp PROPERTIES UNITY_GROUP parsing)

# GCC inlines Clang's lazy pointers and then warns, wrongly, of a null `this` in them.
target_compile_options(mpils_clang PRIVATE -Wno-nonnull)
