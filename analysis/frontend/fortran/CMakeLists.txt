mpils_library(fortran USES mpils_frontend)
# Its files are small and share all their headers.
set_target_properties(mpils_fortran PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
mpils_add_subdirectories()
