find_package(LLVM CONFIG REQUIRED)

mpils_executable(mpils-lines USES mpils_mpi mpils_workspace mpils_worker LLVM)
target_include_directories(mpils-lines SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# LLVM does the work, and its headers take long to optimise.
target_compile_options(mpils-lines PRIVATE -O0)
