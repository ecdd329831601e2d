# nginx loads only modules that were configured as it was, so its own build system makes this one.
set(module ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ngx_http_edgetop_module.so)
set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(sources ngx_http_edgetop_module.c request.h config ../edgetop.c ../edgetop.h ../ring_layout.h)

add_custom_command(OUTPUT ${module}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-module ${EDGETOP_NGINX_SOURCE} ${tree} ${module}
    "${CMAKE_C_FLAGS_RELEASE} -fno-plt" "${CMAKE_SHARED_LINKER_FLAGS_RELEASE} -fPIC"
  DEPENDS build-module ${sources} ${EDGETOP_NGINX_SOURCE}/src/core/nginx.h
  COMMENT "Building the nginx module" VERBATIM)
add_custom_target(nginx_module ALL DEPENDS ${module})

install(FILES ${module} DESTINATION lib/nginx/modules COMPONENT nginx)
