edgetop_library(cli_commands commands protocol_text)

edgetop_program(edgetop cli_commands)
