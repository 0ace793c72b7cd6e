#pragma once

#include "config/toml.hpp"
#include "policy/settings.hpp"

namespace headroom::config {

QueueSettings read_queue_settings(const Toml& table);
ControlSettings read_control_settings(const Toml& table);
StepSettings read_step_settings(const Toml& table);

}  // namespace headroom::config
