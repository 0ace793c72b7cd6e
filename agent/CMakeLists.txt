headroom_library(agent_program FOLDERS program USES policy Boost::json CLI11::CLI11)
target_compile_definitions(agent_program PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")
# Every message passes through this file, and none through the command-line parser beside it.
set_source_files_properties(program/json_text.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

headroom_library(agent_protocol FOLDERS protocol USES agent_program)
headroom_library(agent_tls FOLDERS tls USES policy OpenSSL::SSL Threads::Threads)
headroom_library(agent_daemon FOLDERS daemon USES agent_program agent_tls Threads::Threads)
headroom_library(agent_http FOLDERS http USES agent_program agent_tls Boost::url Threads::Threads)
# Beast's assertions stay, without the 120 kB of template arguments in their messages.
target_compile_definitions(agent_http PRIVATE $<$<CONFIG:Release>:__PRETTY_FUNCTION__=__func__>)
headroom_library(agent_state FOLDERS state USES policy)
target_link_libraries(agent_state PRIVATE SQLiteCpp)
headroom_library(agent_history FOLDERS history USES agent_daemon config)
target_link_libraries(agent_history PRIVATE SQLiteCpp)
headroom_library(agent_recording FOLDERS recording USES agent_program agent_state ZLIB::ZLIB)
target_compile_definitions(agent_recording PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")
headroom_library(agent_shadow FOLDERS shadow USES agent_protocol)
headroom_library(agent_shadow_report FOLDERS shadow/report USES agent_shadow)
headroom_library(agent_containers FOLDERS containers USES agent_daemon agent_http hal_processes)
headroom_library(agent_run FOLDERS run USES agent_protocol hal_processes)

headroom_feature(agent_kubernetes KUBERNETES INSTEAD left_out/kubernetes.cpp FOLDERS kubernetes
  USES agent_daemon agent_http config hal_processes)
headroom_feature(agent_slurm SLURM INSTEAD left_out/slurm.cpp FOLDERS slurm
  USES agent_daemon config)

add_subdirectory(cli)
add_subdirectory(controller)
add_subdirectory(node)
