headroom_tests(live_tests e2e USES live_site)
add_dependencies(live_tests standin_gpus)
