edgetop_library(cli_report report agent_input agent_node aggregator_web protocol_board)
edgetop_library(cli_remote remote protocol_board service_http)
edgetop_library(cli_top top cli_remote PkgConfig::ncurses)
edgetop_library(cli_demo demo aggregator_access protocol_board service_http)
edgetop_library(cli_check check agent_config agent_input agent_keys aggregator_config)
edgetop_library(cli_commands commands aggregator_access cli_check cli_demo cli_report cli_top)

edgetop_program(edgetop cli_commands)
