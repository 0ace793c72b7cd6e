#pragma once

#include <boost/json/object.hpp>
#include <span>
#include <string>
#include <string_view>

#include "sim/plan/batch.hpp"
#include "sim/report/wording.hpp"

// How `simulate` and `plan` print.

namespace headroom::agent {

boost::json::object json_of(const sim::Summary& summary);
boost::json::array json_of(std::span<const std::string> sentences);

// Each starts with a blank line.
void print_grid(const sim::Grid& grid);
void print_sentences(std::string_view prefix, std::span<const std::string> sentences);

void write_report(const std::string& file, std::string_view html);

/// Says on standard error how far a run has come, once it has proved to be a long one.
sim::ProgressSink progress_on_stderr();

}  // namespace headroom::agent
