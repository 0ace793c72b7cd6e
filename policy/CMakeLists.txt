headroom_library(policy FOLDERS . books gpus jobs meters node queue reports shedding
  contracts forecast learning sleep staging
  USES Boost::headers fmt::fmt tl::expected)
headroom_optimise_fully(policy)
# At -O3, g++ 12 sees an overflow in fmt 9's copy of a fill character, which fmt checks for.
target_compile_options(policy PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
