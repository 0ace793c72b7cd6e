headroom_tests(stored_tests e2e
  USES agent_containers agent_history agent_protocol agent_recording hal_gpus)
# The readers that belong to a program, and not to a library.
set(readers controller/keepers/open_runs_file.cpp controller/keepers/sleep_file.cpp
  controller/keepers/windows_file.cpp node/gpu_store.cpp node/lease_store.cpp node/node_store.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/agent/)
target_sources(stored_tests PRIVATE ${readers})
add_dependencies(stored_tests headroomd headroom-node)
