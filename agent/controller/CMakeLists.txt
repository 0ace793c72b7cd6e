headroom_program(headroomd FOLDERS . api keepers metrics page
  USES agent_daemon agent_http agent_protocol config hal_meters)
target_link_libraries(headroomd PRIVATE agent_recording agent_shadow agent_state)
target_link_libraries(headroomd PRIVATE agent_history)
target_link_libraries(headroomd PRIVATE agent_kubernetes)
target_link_libraries(headroomd PRIVATE agent_slurm)
