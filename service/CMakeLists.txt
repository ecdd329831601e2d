edgetop_library(service . protocol_text spdlog::spdlog)
