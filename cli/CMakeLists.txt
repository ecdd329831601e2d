edgetop_library(cli_remote remote protocol_board service_http)

edgetop_library(cli_top top cli_remote PkgConfig::ncurses)

edgetop_library(cli_demo demo aggregator_access protocol_board service_http)

edgetop_library(cli_check check agent_config agent_input agent_keys aggregator_config)

edgetop_library(cli_commands commands protocol_text)
target_link_libraries(cli_commands PUBLIC aggregator_access cli_top)

target_link_libraries(cli_commands PUBLIC cli_demo)

target_link_libraries(cli_commands PUBLIC cli_check)

edgetop_program(edgetop cli_commands)
