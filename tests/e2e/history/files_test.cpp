#include "tests/live_site/live_site.hpp"
#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

double figure_in(const boost::json::value& reply, std::string_view key) {
    return reply.at(key).to_number<double>();
}

constexpr std::string_view three_jobs =
    "job,user,name,submit_s,duration_s,nodes,gpus,power_w,state\n"
    "a,ann,train,0,3600,2,8,8000,COMPLETED\n"
    "b,ann,train,4000,18,1,8,2000,FAILED\n"
    "c,\"=SUM(A1,A2)\",\x1b[2Jwipe,5000,7200,1,1,,COMPLETED\n";

}  // namespace

TEST_CASE("best meets its goals on the Emmy jobs") {
    if (const auto jobs = shared_path("data/rrze-emmy-job-power/jobs.csv")) {
        const boost::json::value best = headroom_json({"predict", "evaluate", *jobs});
        CHECK(best.at("jobs_scored") == 30472);
        CHECK(figure_in(best, "rmse_w") <= 165);
        CHECK(figure_in(best, "mape_percent") <= 10);
        CHECK(figure_in(best, "bound_coverage_percent") >= 94);
        CHECK(figure_in(best, "bound_coverage_percent") <= 97);
        CHECK(figure_in(best, "bound_margin_w") <= 85);
        CHECK(figure_in(best.at("wide_jobs"), "bound_coverage_percent") >= 93);

        const boost::json::value mean =
            headroom_json({"predict", "evaluate", *jobs, "--method", "mean"});
        CHECK(figure_in(mean, "rmse_w") == doctest::Approx(174).epsilon(0.01));
    }
}

TEST_CASE("evaluate says why it scored nothing and refuses a file with no power") {
    ScratchFolder folder;
    const boost::json::value reply =
        headroom_json({"predict", "evaluate", folder.write("a", three_jobs)});
    CHECK(reply.at("jobs_scored") == 0);
    CHECK(reply.at("jobs_total") == 3);
    CHECK(reply.at("rmse_w").is_null());
    CHECK(reply.at("not_scored").at("failed") == 1);
    CHECK(contains(reply.at("notes").at(0).as_string().c_str(), "end too early"));

    const Finished refused = run_headroom(
        {"predict", "evaluate", folder.write("b", "job,submit_s,duration_s\na,0,99\n")});
    CHECK(refused.status == 2);
    CHECK(contains(refused.err, "power_w"));

    const std::string saved =
        folder.write("c", "JobID|Submit|Elapsed|NNodes\n101.0|2025-03-11T10:00:00|02:00:00|1\n");
    CHECK(contains(run_headroom({"predict", "evaluate", saved}).err, "job step"));
}

TEST_CASE("energy counts every job and keeps users' text as text") {
    ScratchFolder folder;
    const std::string jobs = folder.write("jobs.csv", three_jobs);
    CHECK(run_headroom({"energy", jobs, "--node-type", "dgx-h100", "--csv"}).out ==
          "job,user,name,ended,nodes,state,kwh,source\n"
          "a,ann,train,,2,done,8.000000,measured\n"
          "b,ann,train,,1,failed,0.010000,measured\n"
          "c,\"'=SUM(A1,A2)\",?[2Jwipe,,1,done,1.400000,estimated\n");
    CHECK_FALSE(contains(run_headroom({"energy", jobs}).out, "\x1b"));

    const boost::json::value reply = headroom_json({"energy", jobs});
    CHECK(reply.at("users").at(0).at("kwh") == 8.01);
    CHECK(reply.at("jobs").at(2).at("kwh").is_null());
    CHECK(headroom_json({"energy", jobs, "--user", "ann"}).at("jobs").as_array().size() == 2);
}

TEST_CASE("screen goes by a trial or by a history") {
    ScratchFolder folder;
    const std::string jobs = folder.write("jobs.csv", three_jobs);
    const auto nodes = [](Words words) {
        words.insert(words.begin(), {"screen", "--allowance", "100kW"});
        return figure_in(headroom_json(words), "max_nodes");
    };
    CHECK(nodes({"--trial-power", "8kW", "--trial-nodes", "2"}) == 25);
    CHECK(nodes({"--trial-power", "8kW", "--trial-nodes", "2", "--margin", "25"}) == 20);
    CHECK(nodes({jobs, "--trial-job", "a"}) == 25);
    // One run earns a bound that is well above it, and a known nameplate caps that.
    CHECK(nodes({jobs, "--user", "ann"}) < 25);
    CHECK(nodes({jobs, "--user", "ann", "--node-type", "dgx-h100"}) == 17);
    CHECK(run_headroom({"screen", jobs, "--allowance", "1kW", "--trial-job", "b"}).status == 2);
    CHECK(run_headroom({"screen", jobs, "--allowance", "1kW", "--user", "bo"}).status == 1);
}

}  // namespace headroom::test
