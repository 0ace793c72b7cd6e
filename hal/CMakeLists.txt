# One library for each kind of device, and one for what they ask of the system.

headroom_library(hal_files FOLDERS files USES policy ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})

headroom_library(hal_system FOLDERS system USES policy Threads::Threads)

headroom_library(hal_meters FOLDERS meters USES hal_system)
target_link_libraries(hal_meters
  PRIVATE Boost::json Boost::url hal_snmp PkgConfig::modbus Threads::Threads)
headroom_feature(hal_snmp SNMP INSTEAD meters/snmp/left_out/snmp_meter.cpp FOLDERS meters/snmp
  USES hal_meters PkgConfig::netsnmp)

headroom_library(hal_processes FOLDERS processes USES policy)

headroom_library(hal_gpus FOLDERS gpus USES hal_processes Threads::Threads ${CMAKE_DL_LIBS})
