option(HEADROOM_WITH_SNMP "Read meters over SNMP, with Net-SNMP" ON)
option(HEADROOM_WITH_SLURM "Hold Slurm's jobs to the limits" ON)
option(HEADROOM_WITH_KUBERNETES "Hold Kubernetes' pods to the limits" ON)
option(HEADROOM_WITH_SIMULATOR "Dry runs, plans, the rig and the fault test" ON)

set(headroom_features SNMP SLURM KUBERNETES SIMULATOR)

foreach(feature IN LISTS headroom_features)
  if(BUILD_TESTING AND NOT HEADROOM_WITH_${feature})
    message(STATUS "Not building the tests, which need HEADROOM_WITH_${feature}")
    set(BUILD_TESTING OFF)
  endif()
endforeach()
