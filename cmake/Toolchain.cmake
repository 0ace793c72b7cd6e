set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Without NDEBUG: assertions guard the books, so they stay in. Targets.cmake names the code that
# is compiled for speed.
set(CMAKE_CXX_FLAGS_RELEASE -Os)

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wnon-virtual-dtor
  # Designated initialisers leave the other members at their defaults on purpose.
  -Wno-missing-field-initializers
  # Fused multiply-add would round differently on Arm.
  -ffp-contract=off)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # False alarms: the first on std::optional, the second because unity builds include sources.
  # The third is about linking with what g++ 6 compiled for Arm.
  add_compile_options(-Wno-maybe-uninitialized -Wno-subobject-linkage -Wno-psabi)
endif()

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Release)
  # Debian's and Ubuntu's compilers add PIE themselves, and Ubuntu's a _FORTIFY_SOURCE of its own.
  add_compile_options(-fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fno-plt)
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)

  # Assertions name their files from the top of the checkout, wherever that was.
  add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

  # Drop the code and libraries that a program does not use, and keep one of identical functions.
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(LINKER:--gc-sections,--as-needed)
  set(folding -fuse-ld=mold -Wl,--icf=all)
  include(CheckLinkerFlag)
  check_linker_flag(CXX "${folding}" HEADROOM_LINKER_FOLDS)
  if(HEADROOM_LINKER_FOLDS)
    add_link_options(${folding})
  endif()
endif()

if(HEADROOM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With paths relative to the checkout, one cache serves every clone.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
