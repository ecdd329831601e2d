edgetop_library(agent_parse parse protocol_plan service)

edgetop_library(agent_input input agent_parse ZLIB::ZLIB PkgConfig::zstd)

edgetop_library(agent_keys keys agent_parse PkgConfig::maxminddb)

edgetop_library(agent_count count agent_keys protocol_topn)

edgetop_library(agent_store store agent_count protocol_wire service)

edgetop_hot(agent_parse agent_count agent_store)

edgetop_library(agent_link link service_net)

edgetop_library(agent_node node agent_store service)

edgetop_library(agent_monitor monitor service_metrics)

edgetop_library(agent_ring ring agent_parse)

add_subdirectory(plugin)

edgetop_library(agent_config config agent_parse service_process)

edgetop_library(agent_daemon daemon agent_config agent_input agent_link agent_monitor agent_node agent_ring)

edgetop_program(edgetop-agent agent_daemon)
