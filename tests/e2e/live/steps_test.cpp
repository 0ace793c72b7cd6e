#include "tests/live_site/live_site.hpp"

namespace headroom::test {

TEST_CASE("a kill ends every process of a job and says why") {
    std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    options->rack1 = R"(harshest = "kill")";
    const LiveSite site(*options);
    Family spared(site, "n1", "spared", {"--no-freeze", "--no-kill", "--power", "300W"});
    spared.await_work();
    Family job(site, "n1", "job", {"--no-freeze", "--priority", "1"});
    job.await_work();
    site.limit({"rack1", "1.5kW"});
    const Finished ended = job.run().wait();
    CHECK(ended.status == 125);
    CHECK(contains(ended.err, "rack1 is"));
    CHECK(contains(ended.err, "n1.2 was killed by Headroom"));
    CHECK(job.is_gone());
    spared.await_work();
}

TEST_CASE("a frozen job whose GPUs draw on stays charged until it is killed") {
    LiveSite site({.rack1 = R"(harshest = "kill")",
                   .control = R"(stop_timeout = "2 s",)",
                   .standin_gpus = true});
    Process job = site.submit("n1", {standin_path("gpu-load"), "--drain-ms", "3600000"});
    REQUIRE(eventually([&] {
        const boost::json::value cards = site.json({"status"}).at("nodes").at(0).at("cards");
        return !cards.as_array().empty() && cards.at(0).at("job") == "n1.1" &&
               cards.at(0).at("peak_w").to_number<double>() > 500;
    }));
    site.limit({"rack1", "1.5kW"});
    job.await("n1.1 is frozen");
    site.controller().await("still counts in full");
    CHECK(job.wait().status == 125);
    site.await_no_jobs();
}

TEST_CASE("commands on two hosts start and freeze and thaw as one job") {
    LiveSite site;
    const Words join{"--join", "train", "--nodes", "2"};
    Family second(site, "n2", "second", join);
    site.await_state("n2.1", "joining");
    CHECK_FALSE(exists(site.path("second.command")));
    Family first(site, "n1", "first", join);
    const auto environment_of = [&](const std::string& name) {
        const int pid = std::stoi(contents_of(site.path(name + ".command")));
        return contents_of("/proc/" + std::to_string(pid) + "/environ");
    };
    first.await_work();
    second.await_work();
    CHECK(contains(environment_of("first"), "HEADROOM_RANK=0"));
    CHECK(contains(environment_of("second"), "HEADROOM_RANK=1"));
    CHECK(contains(environment_of("second"), "HEADROOM_NODES=2"));

    site.limit({"rack1", "1.5kW"});
    site.await_state("n2.1", "frozen");
    site.start_controller();
    site.await_state("n1.1", "frozen");
    site.await_state("n2.1", "frozen");
    CHECK(first.stands_still());
    CHECK(second.stands_still());

    site.limit({"rack1", "--clear"});
    for (Family* part : {&first, &second}) {
        part->await_work();
    }
    for (Family* part : {&first, &second}) {
        part->let_finish();
        CHECK(part->run().wait().status == 0);
    }
    site.await_no_jobs();
}

TEST_CASE("another job is frozen in place of one that nears its longest freeze") {
    const LiveSite site;
    Family patient(site, "n1", "patient");
    patient.await_work();
    Family fragile(site, "n1", "fragile", {"--longest-freeze", "2s"});
    fragile.await_work();
    site.limit({"rack1", "2.5kW"});
    fragile.run().await("n1.2 is frozen");
    patient.run().await("n1.1 is frozen");
    fragile.run().await("n1.2 is thawed");
    fragile.await_work();
    CHECK(patient.stands_still());
}

TEST_CASE("flags that cannot work together are refused") {
    for (Words words : {Words{"--join", "key"},
                        {"--nodes", "2"},
                        {"--power", "0W"},
                        {"--save-signal", "KILL"},
                        {"--restore-hook", "true"},
                        {"--no-freeze", "--longest-freeze", "1min"},
                        {"--cuda-checkpoint", "--save-signal", "USR1"}}) {
        const std::string flag = words.front();
        words.insert(words.begin(), {"run", "--socket", "unused.sock"});
        words.emplace_back("true");
        const Finished refused = run_headroom(words);
        CHECK_MESSAGE(refused.status == 2, flag);
        CHECK_MESSAGE(contains(refused.err, flag), refused.err);
    }
}

}  // namespace headroom::test
