mpils_library(protocol USES nlohmann_json::nlohmann_json)
target_link_libraries(mpils_protocol PRIVATE Boost::headers Threads::Threads)
