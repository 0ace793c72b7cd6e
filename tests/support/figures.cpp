#include "tests/support/figures.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <iterator>
#include <sstream>

namespace headroom::test {

Figures::Figures(const Finished& finished) {
    INFO(finished.err);
    REQUIRE(finished.status == 0);
    json_ = boost::json::parse(finished.out);
}

const boost::json::value& Figures::at(std::string_view path) const {
    return json_.at_pointer("/" + std::string(path));
}

doctest::String Figures::text(std::string_view path) const {
    return boost::json::serialize(at(path)).c_str();
}

boost::json::value headroom_json(Words words, const Surroundings& surroundings) {
    words.emplace_back("--json");
    const Finished finished = run_headroom(std::move(words), surroundings);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return boost::json::parse(finished.out);
}

Words command_line(const std::string& command, const std::filesystem::path& trace,
                   const std::string& flags, const Words& more) {
    Words words{command, trace};
    std::istringstream stream(flags);
    words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

Figures simulate(const std::filesystem::path& trace, const std::string& flags, const Words& more) {
    Figures run(run_headroom(command_line("simulate", trace, flags + " --json", more)));
    CHECK(run["jobs_completed"] + run["jobs_killed"] + run["jobs_skipped"] + run["jobs_rejected"] ==
          run["jobs_total"]);
    return run;
}

std::filesystem::path example_trace() { return source_path("config/shipped/examples/jobs.csv"); }

}  // namespace headroom::test
