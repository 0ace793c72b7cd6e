find_package(doctest REQUIRED)

headroom_library(test_support FOLDERS support USES policy Boost::json doctest::doctest)
# An object of its own, so that a benchmark can bring its own main.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(test_support
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  PRIVATE HEADROOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Unit and scenario tests, which also run under the sanitizers.
add_custom_target(quick_tests)
add_custom_target(benchmarks)

# headroom_tests(NAME LABEL [FOLDERS ...] [USES ...]): one doctest program. LABEL is unit,
# scenario or e2e. Each test case is a CTest test of its own, so that a skipped one shows.
include(${doctest_DIR}/doctest.cmake)
function(headroom_tests name label)
  headroom_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  doctest_discover_tests(${name} TEST_PREFIX "${name}: " ADD_LABELS 0
    PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 300)
  if(NOT label STREQUAL e2e)
    add_dependencies(quick_tests ${name})
  endif()
endfunction()

# headroom_benchmark(NAME [FOLDERS ...] [USES ...])
function(headroom_benchmark name)
  headroom_program(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(benchmarks ${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
