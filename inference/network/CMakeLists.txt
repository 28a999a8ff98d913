find_package(Torch CONFIG REQUIRED)
mpils_library(weights SOURCES weights.cpp USES mpils_base mpils_mpi xxhash)
mpils_library(network SOURCES batch.cpp ensemble.cpp network.cpp USES mpils_encoding mpils_weights)
target_link_libraries(mpils_network PRIVATE torch)
