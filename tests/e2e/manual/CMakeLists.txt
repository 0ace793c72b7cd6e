add_test(NAME "manual: links and commands"
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py -v)
set_tests_properties("manual: links and commands" PROPERTIES LABELS e2e TIMEOUT 120 ENVIRONMENT
  "HEADROOM_BIN=${PROJECT_BINARY_DIR}/bin;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
