# The Debian packages that `cpack` builds, one for each component.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME headroom)
# The field needs an address, and the project has none.
set(CPACK_PACKAGE_CONTACT "Headroom maintainers <maintainers@headroom.invalid>"
  CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_COMPONENTS_ALL common controller node)

if(CMAKE_CROSSCOMPILING)
  set(architecture_of_aarch64-linux-gnu arm64)
  set(architecture_of_arm-linux-gnueabihf armhf)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture_of_${CMAKE_LIBRARY_ARCHITECTURE}}
    CACHE STRING "Debian's name for the target")
endif()

# Stage.cmake adds each program's libraries to Depends.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Stage.cmake)
set(CPACK_READELF_EXECUTABLE ${CMAKE_READELF})

set(CPACK_DEBIAN_COMMON_PACKAGE_NAME headroom)
set(CPACK_DEBIAN_COMMON_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_COMMON_PACKAGE_RECOMMENDS "jq, rsync")
set(CPACK_DEBIAN_COMMON_PACKAGE_SUGGESTS "bash-completion, openssh-client")
set(CPACK_DEBIAN_COMMON_DESCRIPTION [[
power controller for GPU clusters (command and data)
Headroom lets a site run more GPU servers than its power could feed at
nameplate. This package has the command that runs jobs, watches a site and
simulates one, with meter profiles, example sites and the manual.]])

set(CPACK_COMPONENT_CONTROLLER_DEPENDS common)
set(CPACK_DEBIAN_CONTROLLER_PACKAGE_DEPENDS "adduser, procps")
set(CPACK_DEBIAN_CONTROLLER_PACKAGE_SUGGESTS headroom-node)
set(CPACK_DEBIAN_CONTROLLER_DESCRIPTION [[
power controller for GPU clusters (controller)
Headroom lets a site run more GPU servers than its power could feed at
nameplate. This package has headroomd, which reads the meters and holds every
level of the power tree to its limit. A site has one.]])

set(CPACK_COMPONENT_NODE_DEPENDS common)
set(CPACK_DEBIAN_NODE_DESCRIPTION [[
power controller for GPU clusters (node agent)
Headroom lets a site run more GPU servers than its power could feed at
nameplate. This package has the agent that watches a host's GPUs, and starts,
slows and stops its jobs. Each GPU host has one.]])

# The two daemons' packages have the same maintainer scripts, but for the command that adds a user.
function(headroom_control_files component daemon add_user)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${component})
  file(CONFIGURE OUTPUT ${folder}/conffiles CONTENT "/etc/default/${daemon}\n")
  set(files ${folder}/conffiles)
  foreach(script IN ITEMS postinst prerm postrm)
    configure_file(debian/${script}.in ${folder}/${script} @ONLY)
    list(APPEND files ${folder}/${script})
  endforeach()
  string(TOUPPER ${component} COMPONENT)
  set(CPACK_DEBIAN_${COMPONENT}_PACKAGE_CONTROL_EXTRA ${files} PARENT_SCOPE)
endfunction()
headroom_control_files(controller headroomd
  "adduser --quiet --system --group --home /var/lib/headroomd --no-create-home headroom")
headroom_control_files(node headroom-node "")

include(CPack)
