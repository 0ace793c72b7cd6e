headroom_tests(agent_tests unit USES agent_daemon agent_protocol)
