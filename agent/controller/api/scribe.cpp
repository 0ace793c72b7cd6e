#include "agent/controller/api/scribe.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>

namespace headroom::agent {

void Scribe::ask(std::string_view subject, Copy copy, Companion::Respond respond) {
    auto errand = std::ranges::find(waiting_, subject, &Errand::subject);
    if (errand == waiting_.end()) {
        errand = waiting_.insert(errand, {subject, std::move(copy)});
    }
    errand->readers.push_back(std::move(respond));
    if (!std::exchange(busy_, true)) {
        post(io_, [this] { begin_next(); });
    }
}

void Scribe::begin_next() {
    core_.settle();
    Errand errand = std::move(waiting_.front());
    waiting_.pop_front();
    readers_ = std::move(errand.readers);
    if (!worker_) {
        worker_.emplace();
    }
    post(worker_->io(), [this, write = errand.copy()] {
        post(io_, [this, reply = write()]() mutable { deliver(std::move(reply)); });
    });
}

void Scribe::deliver(HttpReply reply) {
    const std::vector<Companion::Respond> readers = std::exchange(readers_, {});
    for (std::size_t at = 0; at + 1 < readers.size(); ++at) {
        readers[at](reply);
    }
    readers.back()(std::move(reply));
    busy_ = !waiting_.empty();
    if (busy_) {
        post(io_, [this] { begin_next(); });
    }
}

}  // namespace headroom::agent
