edgetop_library(protocol_text text nlohmann_json::nlohmann_json ${CCTZ_LIBRARY})

edgetop_library(protocol_plan plan protocol_text)

edgetop_library(protocol_topn topn)

edgetop_library(protocol_board board protocol_text protocol_topn)

edgetop_library(protocol_wire wire protocol_topn PkgConfig::zstd)

edgetop_hot(protocol_board protocol_topn protocol_wire)
