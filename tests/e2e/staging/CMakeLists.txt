headroom_tests(live_staging_tests e2e USES live_site)
