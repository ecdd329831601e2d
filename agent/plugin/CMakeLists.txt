include(CMakePackageConfigHelpers)

add_library(libedgetop SHARED edgetop.c)
set_target_properties(libedgetop PROPERTIES
  OUTPUT_NAME edgetop EXPORT_NAME edgetop VERSION 1.0.0 SOVERSION 1 UNITY_BUILD OFF PUBLIC_HEADER edgetop.h)
target_include_directories(libedgetop INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(libedgetop PRIVATE -Wall -Wextra $<$<BOOL:${EDGETOP_WERROR}>:-Werror>)
target_link_options(libedgetop PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/edgetop.map)

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(edgetop.pc.in edgetop.pc @ONLY)
write_basic_package_version_file(edgetop-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(TARGETS libedgetop EXPORT edgetop)
install(EXPORT edgetop NAMESPACE edgetop:: FILE edgetop-config.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/edgetop)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/edgetop-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/edgetop)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/edgetop.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(EDGETOP_NGINX_SOURCE /usr/share/nginx/src CACHE PATH "The nginx sources, as Debian's nginx-dev has them")
if(EXISTS ${EDGETOP_NGINX_SOURCE}/conf_flags)
  add_subdirectory(nginx)
else()
  message(STATUS "The nginx module is left out: install nginx-dev to get it")
endif()
