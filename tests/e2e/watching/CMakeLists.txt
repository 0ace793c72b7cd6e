foreach(suite IN ITEMS page watch)
  add_test(NAME "watching: ${suite}" COMMAND python3 -B -m unittest -v ${suite}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("watching: ${suite}" PROPERTIES LABELS e2e TIMEOUT 600 ENVIRONMENT
    "HEADROOM_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endforeach()

add_test(NAME "watching: the page's types"
  COMMAND tsc --project ${PROJECT_SOURCE_DIR}/config/shipped/page/jsconfig.json)
set_tests_properties("watching: the page's types" PROPERTIES LABELS e2e)
