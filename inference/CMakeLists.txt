mpils_add_subdirectories()
mpils_library(inference USES mpils_writing mpils_weights mpils_worker)

configure_file(model.weights ${PROJECT_BINARY_DIR}/share/mpils/model.weights COPYONLY)
install(FILES model.weights DESTINATION share/mpils)
