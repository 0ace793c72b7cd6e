headroom_tests(meters_e2e e2e USES agent_protocol mock_meters Boost::json)
add_dependencies(meters_e2e headroom headroomd)
