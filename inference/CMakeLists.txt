mpils_add_subdirectories()
mpils_library(inference USES mpils_writing mpils_weights mpils_worker)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/model.weights)
  configure_file(model.weights ${PROJECT_BINARY_DIR}/share/mpils/model.weights COPYONLY)
  install(FILES model.weights DESTINATION share/mpils)
endif()
