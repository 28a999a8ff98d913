mpils_add_subdirectories()
