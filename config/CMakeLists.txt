headroom_library(config FOLDERS . meters tables warnings USES policy hal_files hal_meters)
target_link_libraries(config PRIVATE tomlplusplus::tomlplusplus)

foreach(feature IN LISTS headroom_features)
  set_property(SOURCE features.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    HEADROOM_WITH_${feature}=$<IF:$<BOOL:${HEADROOM_WITH_${feature}}>,true,false>)
endforeach()
