#pragma once

#include <boost/json/array.hpp>

namespace headroom::agent {

boost::json::array list_of(const auto& items, const auto& view) {
    boost::json::array list;
    for (const auto& item : items) {
        list.emplace_back(view(item));
    }
    return list;
}

}  // namespace headroom::agent
