headroom_tests(history_tests e2e USES live_site)
