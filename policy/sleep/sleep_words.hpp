#pragma once

#include <string>

#include "policy/books/ledger.hpp"

namespace headroom {

/// What sleeping nodes have to do with a job's wait, to follow the sentence on it. Often nothing.
std::string describe_sleepers(const Job& job, const Hold& hold, const Ledger& ledger);

}  // namespace headroom
