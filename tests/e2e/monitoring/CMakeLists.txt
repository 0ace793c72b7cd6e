headroom_program(api_vocabulary USES agent_program)
set_target_properties(api_vocabulary PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(api_vocabulary headroom headroomd headroom-node standin_gpus)

# Debian's own Python, for which its packages are installed.
foreach(suite IN ITEMS alerts large_site log metrics openapi)
  add_test(NAME "monitoring: ${suite}" COMMAND /usr/bin/python3 -B -m unittest -v ${suite}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("monitoring: ${suite}" PROPERTIES LABELS e2e TIMEOUT 300 ENVIRONMENT
    "HEADROOM_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endforeach()
