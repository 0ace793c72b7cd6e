find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(modbus REQUIRED IMPORTED_TARGET libmodbus)
if(HEADROOM_WITH_SNMP)
  pkg_check_modules(netsnmp REQUIRED IMPORTED_TARGET netsnmp)
endif()

find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)

# The sonames of fmt, toml++ and Boost differ between distributions, so programs that are to run
# on another one carry their own copies. cmake/libraries is written for Debian 12's versions.
pkg_check_modules(fmt9 QUIET fmt>=9 fmt<10)
include(CMakeDependentOption)
cmake_dependent_option(HEADROOM_PORTABLE "Compile fmt, toml++ and Boost into the programs" ON
  "CMAKE_BUILD_TYPE STREQUAL Release;fmt9_FOUND;Boost_VERSION VERSION_LESS 1.82" OFF)

if(HEADROOM_PORTABLE)
  # From their headers. Debian's archives of Boost are of one piece, so the linker could not drop
  # what is unused.
  foreach(library IN ITEMS fmt boost_json boost_url)
    add_library(compiled_in_${library} STATIC cmake/libraries/${library}.cpp)
    target_link_libraries(compiled_in_${library} PUBLIC Boost::headers)
    target_compile_options(compiled_in_${library} PRIVATE -w)
    # Not ours, so out of the sight of clang-tidy.
    set_target_properties(compiled_in_${library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    headroom_optimise(compiled_in_${library})
  endforeach()
  # The stand-ins for NVIDIA's shared libraries use fmt too.
  set_target_properties(compiled_in_fmt PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  add_library(fmt::fmt ALIAS compiled_in_fmt)
  add_library(Boost::json ALIAS compiled_in_boost_json)
  add_library(Boost::url ALIAS compiled_in_boost_url)

  # One source file includes it, and there it is compiled header-only.
  add_library(tomlplusplus::tomlplusplus INTERFACE IMPORTED)
else()
  find_package(Boost 1.81 REQUIRED COMPONENTS json url)
  find_package(fmt REQUIRED)
  find_package(tomlplusplus REQUIRED)
endif()
