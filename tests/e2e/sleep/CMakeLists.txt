headroom_tests(sleeping_site_tests e2e USES live_site)
