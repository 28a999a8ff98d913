mpils_library(profile USES mpils_mpi mpils_workspace mpils_worker nlohmann_json::nlohmann_json)
mpils_add_subdirectories()
