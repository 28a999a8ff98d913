find_library(FORTRAN_PARSER FortranParser REQUIRED)
find_library(FORTRAN_SUPPORT FortranSupport REQUIRED)
find_library(LLVM_SHARED LLVM REQUIRED)

mpils_executable(mpils-flang
  USES mpils_fortran mpils_project mpils_worker ${FORTRAN_PARSER} ${FORTRAN_SUPPORT} ${LLVM_SHARED})
target_compile_definitions(mpils-flang PRIVATE FLANG_LITTLE_ENDIAN=1)
# As one translation unit, Flang's headers are compiled once.
set_target_properties(mpils-flang PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp form.cpp lost.cpp sources.cpp words.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
