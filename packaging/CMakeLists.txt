# What `cmake --install` installs. Each component is also a Debian package.
# The folders are fixed, since the programs look for their data in ../share/headroom.

install(CODE "
  set(packaging [[${CMAKE_CURRENT_SOURCE_DIR}]])
  set(emulator [[${CMAKE_CROSSCOMPILING_EMULATOR}]])
  set(is_cross_build ${CMAKE_CROSSCOMPILING})
  include([[${CMAKE_CURRENT_SOURCE_DIR}/Generated.cmake]])" ALL_COMPONENTS)

function(install_program program component)
  install(TARGETS ${program} DESTINATION bin COMPONENT ${component})
  install(CODE "install_man_pages([[$<TARGET_FILE:${program}>]])" COMPONENT ${component})
  install(FILES completion/headroom.bash DESTINATION share/bash-completion/completions
    RENAME ${program} COMPONENT ${component})
  install(FILES completion/headroom.fish DESTINATION share/fish/vendor_completions.d
    RENAME ${program}.fish COMPONENT ${component})
endfunction()

install_program(headroom common)
install(FILES completion/headroom.zsh DESTINATION share/zsh/site-functions
  RENAME _headroom COMPONENT common)
install(CODE "install_site_page([[$<TARGET_FILE:headroom>]])" COMPONENT common)

install_program(headroomd controller)
install(CODE "install_unit(headroomd.service)" COMPONENT controller)

install_program(headroom-node node)
install(CODE "install_unit(headroom-node.service)" COMPONENT node)

install(DIRECTORY ../config/shipped/ DESTINATION share/headroom COMPONENT common
  PATTERN jsconfig.json EXCLUDE PATTERN *.d.ts EXCLUDE)
install(DIRECTORY ../docs/ DESTINATION share/doc/headroom COMPONENT common PATTERN *.md EXCLUDE)
install(CODE "install_manual([[${PROJECT_SOURCE_DIR}]])" COMPONENT common)

# Any other folder here holds files for another program, such as Slurm.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders completion debian demo man systemd)
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    install(DIRECTORY ${folder} DESTINATION share/headroom COMPONENT common)
  endif()
endforeach()
install(PROGRAMS slurm/prolog DESTINATION share/headroom/slurm COMPONENT common)

if(TARGET sim_rig)
  set(demos ${PROJECT_SOURCE_DIR}/tools/demos)
  install(PROGRAMS demo/run ${demos}/site.sh ${demos}/stage.sh ${demos}/work.sh
    DESTINATION share/headroom/demo COMPONENT common)
  install(PROGRAMS ${demos}/racks/story.sh DESTINATION share/headroom/demo/racks COMPONENT common)
  install(FILES ${demos}/racks/site.toml DESTINATION share/headroom/demo/racks COMPONENT common)
endif()

include(debian/Packages.cmake)
