mpils_library(decoding SOURCES decoder.cpp placing.cpp USES mpils_network)
mpils_executable(mpils-model SOURCES worker.cpp USES mpils_decoding mpils_worker)
