cmake_minimum_required(VERSION 3.25)
project(Headroom VERSION 0.1.0 LANGUAGES CXX)

option(HEADROOM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
include(CTest)

include(cmake/Features.cmake)
include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

# The programs look for shipped data in ../share/headroom, from where they stand.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/config/shipped ${PROJECT_BINARY_DIR}/share/headroom SYMBOLIC)

add_subdirectory(policy)
add_subdirectory(hal)
add_subdirectory(config)
add_subdirectory(sim)
add_subdirectory(agent)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
