#pragma once

#include <boost/json/value.hpp>

#include "agent/program/flags.hpp"
#include "sim/experiments/confidence.hpp"

namespace headroom::agent {

void add_experiment_command(Flags& program);

/// The flags of an experiment that is repeated over seeds.
struct ExperimentFlags {
    int seeds = 30;
    bool json = false;

    void declare(Flags& flags);
};

/// `{"mean": ..., "margin_95": ...}`.
boost::json::value json_of(const sim::SampleMean& figure);

}  // namespace headroom::agent
