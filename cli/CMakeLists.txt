edgetop_library(cli_demo demo aggregator_access protocol_board service_http)

edgetop_library(cli_commands commands protocol_text)

target_link_libraries(cli_commands PUBLIC cli_demo)

edgetop_program(edgetop cli_commands)
