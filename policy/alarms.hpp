#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "policy/moment.hpp"

namespace headroom {

/// Named faults, each raised and cleared on its own. Only a change is logged.
class Alarms {
public:
    void raise(const Moment& moment, AlarmKind kind, const std::string& subject, std::string text) {
        const auto [entry, is_new] =
            raised_.try_emplace({kind, subject}, Alarm{kind, subject, {}, moment.now});
        std::string& kept = entry->second.text;
        kept = std::move(text);
        if (is_new) {
            moment.log("alarm", subject, [&] { return std::string(name_of(kind)) + ": " + kept; },
                       {.alarm = kind});
        }
    }

    void clear(const Moment& moment, AlarmKind kind, const std::string& subject) {
        if (!raised_.empty() && raised_.erase({kind, subject}) > 0) {
            moment.log("clear", subject, [&] { return std::string(name_of(kind)); },
                       {.alarm = kind});
        }
    }

    void set(const Moment& moment, bool raised, AlarmKind kind, const std::string& subject,
             std::string_view text) {
        if (raised) {
            raise(moment, kind, subject, std::string(text));
        } else {
            clear(moment, kind, subject);
        }
    }

    [[nodiscard]] bool raised(AlarmKind kind, const std::string& subject) const {
        return raised_.contains({kind, subject});
    }

    [[nodiscard]] std::vector<Alarm> list() const {
        std::vector<Alarm> alarms;
        alarms.reserve(raised_.size());
        for (const auto& [key, alarm] : raised_) {
            alarms.push_back(alarm);
        }
        return alarms;
    }

private:
    std::map<std::pair<AlarmKind, std::string>, Alarm> raised_;
};

}  // namespace headroom
