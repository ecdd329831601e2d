# What `cmake --install` adds to the programs. Each component is one package's share.
set(configs ${CMAKE_INSTALL_DATADIR}/edgetop/config)

foreach(daemon edgetop-agent edgetop-aggregator)
  # The prefix may be chosen as late as `cmake --install --prefix`.
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/${daemon}.service)
  install(CODE "
    file(READ [[${CMAKE_CURRENT_SOURCE_DIR}/systemd/${daemon}.service]] text)
    cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${CMAKE_INSTALL_BINDIR}]] OUTPUT_VARIABLE bin)
    string(REPLACE =/usr/bin/edgetop \"=\${bin}/edgetop\" text \"\${text}\")
    file(WRITE [[${unit}]] \"\${text}\")" COMPONENT ${daemon})
  install(FILES ${unit} DESTINATION lib/systemd/system COMPONENT ${daemon})
  install(FILES systemd/${daemon}.sysusers DESTINATION lib/sysusers.d RENAME ${daemon}.conf COMPONENT ${daemon})
  install(FILES man/${daemon}.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8 COMPONENT ${daemon})
  install(FILES man/${daemon}.json.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5 COMPONENT ${daemon})
endforeach()
install(FILES config/agent.json DESTINATION ${configs} COMPONENT edgetop-agent)
install(FILES config/aggregator.json config/plan.json config/owners.json DESTINATION ${configs}
  COMPONENT edgetop-aggregator)

foreach(program edgetop edgetop-agent edgetop-aggregator)
  install(FILES completion/edgetop.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
    RENAME ${program} COMPONENT ${program})
endforeach()

install(FILES man/edgetop.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT edgetop)
install(FILES man/edgetop-plan.json.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5 COMPONENT edgetop)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT edgetop)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT edgetop)
