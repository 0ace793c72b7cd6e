headroom_tests(mixed_cluster_tests e2e USES live_site)
