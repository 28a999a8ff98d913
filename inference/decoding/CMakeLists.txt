mpils_library(decoding SOURCES decoder.cpp disputing.cpp placing.cpp USES mpils_network)
if(TARGET product)
  mpils_executable(mpils-model SOURCES worker.cpp USES mpils_decoding mpils_worker)
endif()
