headroom_tests(state_tests e2e USES live_site)
