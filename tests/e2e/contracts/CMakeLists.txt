headroom_tests(contracts_e2e e2e USES live_site)
