# CPack runs this on the installed files, before it packs them. It adds what only a package has.

cmake_policy(VERSION 3.25)
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

# Not dpkg-shlibdeps, which asks for the versions of the machine that builds, and so for a Net-SNMP
# that Ubuntu 22.04 lacks.
function(depend_on_libraries component program)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C
    ${CPACK_READELF_EXECUTABLE} --dynamic --version-info
    "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/bin/${program}"
    OUTPUT_VARIABLE needs COMMAND_ERROR_IS_FATAL ANY)
  string(TOUPPER ${component} COMPONENT)
  set(depends ${CPACK_DEBIAN_${COMPONENT}_PACKAGE_DEPENDS})

  string(REGEX MATCHALL "GLIBC_[0-9.]+" versions "${needs}")
  list(SORT versions COMPARE NATURAL)
  list(POP_BACK versions newest)
  string(REPLACE GLIBC_ "" newest ${newest})
  list(APPEND depends "libc6 (>= ${newest})")

  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/libraries.json known)
  string(REGEX MATCHALL "Shared library: .[-+._a-zA-Z0-9]+." libraries "${needs}")
  list(TRANSFORM libraries REPLACE "^Shared library: .(.*).$" "\\1")
  list(FILTER libraries EXCLUDE REGEX "^(libc\\.|libm\\.|ld-linux)")
  foreach(library IN LISTS libraries)
    string(JSON package ERROR_VARIABLE is_unknown GET "${known}" ${library} depends)
    if(is_unknown)
      execute_process(COMMAND dpkg-query --search "*/${library}"
        OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCH "^[^:]+" package "${owner}")
    endif()
    list(APPEND depends "${package}")
  endforeach()

  list(REMOVE_DUPLICATES depends)
  list(JOIN depends ", " depends)
  set(CPACK_DEBIAN_${COMPONENT}_PACKAGE_DEPENDS "${depends}" PARENT_SCOPE)
endfunction()

function(add_file from to)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${from} "${CPACK_TEMPORARY_DIRECTORY}/${to}"
    COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

function(add_copyright_and_changelog component package)
  set(folder ${component}/usr/share/doc/${package})
  add_file(copyright ${folder}/copyright)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(CONFIGURE OUTPUT "${CPACK_TEMPORARY_DIRECTORY}/${folder}/changelog" CONTENT [[
${package} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Headroom ${CPACK_PACKAGE_VERSION}. The source's commits say what changed.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
]])
  file(CHMOD "${CPACK_TEMPORARY_DIRECTORY}/${folder}/changelog"
    PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
endfunction()

depend_on_libraries(common headroom)
depend_on_libraries(controller headroomd)
depend_on_libraries(node headroom-node)

add_copyright_and_changelog(common headroom)
add_copyright_and_changelog(controller headroom-controller)
add_copyright_and_changelog(node headroom-node)
add_file(headroomd.default controller/etc/default/headroomd)
add_file(headroom-node.default node/etc/default/headroom-node)
file(MAKE_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}/controller/etc/headroom"
  "${CPACK_TEMPORARY_DIRECTORY}/node/etc/headroom")

# The notices that the compiled-in libraries' licences ask for.
foreach(library IN ITEMS cli11 csv expected fmt sqlitecpp tomlplusplus)
  if(EXISTS /usr/share/doc/lib${library}-dev/copyright)
    configure_file(/usr/share/doc/lib${library}-dev/copyright
      "${CPACK_TEMPORARY_DIRECTORY}/common/usr/share/doc/headroom/notices/${library}"
      COPYONLY NO_SOURCE_PERMISSIONS)
  endif()
endforeach()

# Debian's zsh looks there.
file(RENAME "${CPACK_TEMPORARY_DIRECTORY}/common/usr/share/zsh/site-functions"
  "${CPACK_TEMPORARY_DIRECTORY}/common/usr/share/zsh/vendor-completions")

execute_process(
  COMMAND find . -type f "(" -path "*/share/man/*" -o -name changelog ")" -exec gzip -9n {} +
  WORKING_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND find . -type d -exec chmod 755 {} +
  WORKING_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
