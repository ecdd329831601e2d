add_executable(cdn_logs cdn_logs.cpp)
set_target_properties(cdn_logs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(cdn_logs PRIVATE edgetop_options)
