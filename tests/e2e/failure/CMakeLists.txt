headroom_tests(failure_tests e2e USES agent_run live_site mock_meters sim_standin)
add_dependencies(failure_tests standin_gpus)
