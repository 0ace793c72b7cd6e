headroom_tests(marks_tests e2e USES live_site)
