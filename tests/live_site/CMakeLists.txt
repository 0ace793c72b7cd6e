headroom_library(live_site USES test_support agent_protocol hal_processes)
add_dependencies(live_site headroom headroomd headroom-node)
