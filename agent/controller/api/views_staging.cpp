#include "agent/controller/api/views_staging.hpp"

#include "agent/controller/api/view_parts.hpp"

namespace headroom::agent {
namespace {

boost::json::value staged_count(std::optional<std::int64_t> count) {
    return count ? boost::json::value(*count) : boost::json::value();
}

}  // namespace

boost::json::value staging_view(const Site& site, const std::optional<StagingStatus>& status) {
    if (!status) {
        return nullptr;
    }
    const auto disk = [](const DiskStatus& one) {
        return boost::json::object{{"name", one.name},
                                   {"capacity_mib", staged_count(one.capacity_mib)},
                                   {"held_mib", one.held_mib}};
    };
    return boost::json::object{
        {"most_transfers", staged_count(site.staging.most_transfers)},
        {"priority", stage_priority_names.at(index_of(site.staging.priority))},
        {"copying_in", status->copying_in},
        {"copying_out", status->copying_out},
        {"waiting_for_slot", status->waiting_for_slot},
        {"waiting_for_disk", status->waiting_for_disk},
        {"disks", list_of(status->disks, disk)}};
}

boost::json::value stage_view(const std::optional<StageStatus>& status, Time now) {
    if (!status) {
        return nullptr;
    }
    return boost::json::object{{"state", name_of(status->state)},
                               {"in_mib", staged_count(status->files.in_mib)},
                               {"out_mib", staged_count(status->files.out_mib)},
                               {"quota_mib", status->files.quota_mib},
                               {"planned_start_in_s", seconds_until(status->planned_start, now)},
                               {"times_late", status->times_late}};
}

}  // namespace headroom::agent
