find_library(FORTRAN_PARSER FortranParser REQUIRED)
find_library(FORTRAN_SUPPORT FortranSupport REQUIRED)
find_library(LLVM_SHARED LLVM REQUIRED)

mpils_library(flang USES mpils_fortran ${FORTRAN_PARSER} ${FORTRAN_SUPPORT} ${LLVM_SHARED})
target_compile_definitions(mpils_flang PUBLIC FLANG_LITTLE_ENDIAN=1)
# As one translation unit, Flang's headers are compiled once.
set_target_properties(mpils_flang PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
