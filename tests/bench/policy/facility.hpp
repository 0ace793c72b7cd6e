#pragma once

#include <cstddef>

#include "policy/site.hpp"

namespace headroom::test {

inline constexpr std::size_t nodes_in_rack = 8;
inline constexpr std::size_t rooms_in_facility = 5;

/// Five rooms of rows of three-phase racks, with a meter on every domain. Two rooms are short of
/// watts in each rack, one as a whole, and two only of GPUs. The last has two feeds to each rack.
Site make_facility(std::size_t nodes, Policy policy);

}  // namespace headroom::test
