set(environment HEADROOM_BIN=${PROJECT_BINARY_DIR}/bin CXX=${CMAKE_CXX_COMPILER}
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)
foreach(suite IN ITEMS init prefix packages)
  add_test(NAME "install: ${suite}" COMMAND python3 -B -m unittest -v ${suite}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("install: ${suite}" PROPERTIES LABELS e2e TIMEOUT 600
    ENVIRONMENT "${environment}")
endforeach()
# Both write the build tree's install manifests.
set_tests_properties("install: prefix" "install: packages" PROPERTIES RESOURCE_LOCK manifests)

# Other builds use this machine's own fmt and Boost.
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  set_tests_properties("install: packages" PROPERTIES DISABLED ON)
endif()
