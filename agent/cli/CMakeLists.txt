headroom_feature(agent_simulator SIMULATOR INSTEAD ../left_out/simulator.cpp FOLDERS simulator
  USES agent_daemon agent_http config sim_faults sim_replay sim_rig)

headroom_program(headroom FOLDERS . check history meters orders status watch
  USES agent_daemon agent_history agent_http agent_program
  agent_recording agent_run agent_shadow_report config sim_history)
target_link_libraries(headroom PRIVATE agent_kubernetes agent_simulator agent_slurm)
