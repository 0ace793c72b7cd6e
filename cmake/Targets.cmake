# Optimised builds are compiled for size, except for what every reading, message or line of a
# trace passes through.
set(headroom_hot_targets
  hal_files hal_meters hal_system agent_daemon agent_protocol agent_recording agent_tls headroomd
  sim_faults sim_replay sim_traces compiled_in_fmt compiled_in_boost_json)

function(headroom_optimise name)
  if(name IN_LIST headroom_hot_targets)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endfunction()

# The sources directly in each of FOLDERS, or in the current folder.
function(headroom_sources result)
  set(patterns ${ARGN})
  if(NOT patterns)
    set(patterns .)
  endif()
  list(TRANSFORM patterns APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# headroom_library(NAME [FOLDERS ...] [USES ...])
function(headroom_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;USES" ${ARGN})
  headroom_sources(sources ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  headroom_optimise(${name})
endfunction()

# headroom_feature(NAME FEATURE INSTEAD SOURCE [FOLDERS ...] [USES ...]): a library that is only
# SOURCE if HEADROOM_WITH_<FEATURE> is off.
function(headroom_feature name feature)
  cmake_parse_arguments(arg "" INSTEAD "FOLDERS;USES" ${ARGN})
  if(HEADROOM_WITH_${feature})
    headroom_library(${name} FOLDERS ${arg_FOLDERS} USES ${arg_USES})
  else()
    # Those who use it are given the same flags either way.
    set(uses ${arg_USES})
    list(TRANSFORM uses REPLACE ".+" "$<TARGET_NAME_IF_EXISTS:\\0>")
    add_library(${name} STATIC ${arg_INSTEAD})
    target_link_libraries(${name} PUBLIC ${uses})
  endif()
endfunction()

# headroom_program(NAME [FOLDERS ...] [USES ...])
function(headroom_program name)
  cmake_parse_arguments(arg "" "" "FOLDERS;USES" ${ARGN})
  headroom_sources(sources ${arg_FOLDERS})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  headroom_optimise(${name})
endfunction()

# For the libraries that a long dry run spends its time in: one unit, so that their small parts
# inline into each other. Only their functions with character arrays get a stack canary.
function(headroom_optimise_fully name)
  if(CMAKE_BUILD_TYPE STREQUAL Release)
    set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${name} PRIVATE -O3 -fstack-protector)
  endif()
endfunction()
