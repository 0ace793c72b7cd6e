foreach(suite IN ITEMS Spell FirstRelease Wiring)
  add_test(NAME "shadow report: ${suite}"
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/report_test.py -v ${suite})
  set_tests_properties("shadow report: ${suite}" PROPERTIES LABELS e2e TIMEOUT 400 ENVIRONMENT
    "HEADROOM_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endforeach()
