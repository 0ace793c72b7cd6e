#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace headroom {

/// A sorted list in pages, so that it is as quick to walk as a vector, and quick to change when it
/// is long. A place in it is named by `before(item)`, which is true of all the items before it.
template <typename Item, std::size_t PageSize = 256>
class PagedList {
public:
    [[nodiscard]] bool empty() const { return pages_.front().empty(); }

    /// In order, for as long as `visit` returns true.
    template <typename Visit>
    void visit_while(const Visit& visit) {
        for (Page& page : pages_) {
            for (Item& item : page) {
                if (!visit(item)) {
                    return;
                }
            }
        }
    }

    template <typename Before>
    void insert(const Before& before, const Item& item) {
        const auto page = page_of(before);
        page->insert(std::ranges::partition_point(*page, before), item);
        if (page->size() > PageSize) {
            Page second_half(page->begin() + (PageSize / 2), page->end());
            page->erase(page->begin() + (PageSize / 2), page->end());
            pages_.insert(page + 1, std::move(second_half));
        }
    }

    /// There must be an item at that place.
    template <typename Before>
    Item extract(const Before& before) {
        const auto page = page_of(before);
        const auto at = std::ranges::partition_point(*page, before);
        const Item item = *at;
        page->erase(at);
        if (page->empty() && pages_.size() > 1) {
            pages_.erase(page);
        }
        return item;
    }

private:
    using Page = std::vector<Item>;

    template <typename Before>
    auto page_of(const Before& before) {
        return std::partition_point(pages_.begin(), pages_.end() - 1,
                                    [&](const Page& page) { return before(page.back()); });
    }

    /// Never none, and a page is empty only if it is the only one.
    std::vector<Page> pages_ = std::vector<Page>(1);
};

}  // namespace headroom
