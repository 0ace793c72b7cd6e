#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <csignal>

#include "hal/processes/enclosure.hpp"
#include "tests/e2e/rig/emulator.hpp"

namespace headroom::test {
namespace {

/// mbpoll, an independent client, on a Schneider meter's total power in kW.
Finished mbpoll_power(const Words& where) {
    Words words{"mbpoll", "-1", "-0", "-o", "5", "-r", "3059", "-t", "4:float", "-B"};
    words.insert(words.end(), where.begin(), where.end());
    return run(words);
}

Words tcp_words(const std::string& url) {
    return {"-p", url.substr(url.rfind(':') + 1), "127.0.0.1"};
}

bool comes_to_read(const Words& where, const std::string& kilowatts) {
    return eventually([&] { return contains(mbpoll_power(where).out, "\t" + kilowatts + "\n"); });
}

std::string one_meter_site(const std::string& url) {
    return fmt::format(
        "[[domain]]\nname = 'rack'\nother_load = '2 kW'\n"
        "meter = {{ profile = 'schneider-pm5100', url = '{}' }}",
        url);
}

Surroundings as_a_job(const Emulator& emulator) {
    return {.environment = {emulator.rig_name(), "HEADROOM_JOB=dgx02.1", "HEADROOM_NODE=dgx02",
                            "HEADROOM_THREADS=32", "CUDA_VISIBLE_DEVICES=2,3"}};
}

TEST_CASE("mbpoll sees a job run and stop and end and other load come and go") {
    Emulator emulator(one_rack_site());
    const Words meter = tcp_words(emulator.url_of("rack1-a", "schneider-pm5100"));
    CHECK(comes_to_read(meter, "15.6"));
    {
        Surroundings other_rig = as_a_job(emulator);
        other_rig.environment[0] += "-other";
        other_rig.environment[2] = "HEADROOM_NODE=dgx03";
        const Process stranger({"sleep", "600"}, other_rig);
        const Process job({"sleep", "600"}, as_a_job(emulator));
        CHECK(comes_to_read(meter, "17.1"));
        job.signal(SIGSTOP);
        CHECK(comes_to_read(meter, "15.684"));
        const Process worker_that_runs_on({"sleep", "600"}, as_a_job(emulator));
        CHECK(comes_to_read(meter, "17.1"));
    }
    emulator.type("load rack1-a 12kW");
    CHECK(comes_to_read(meter, "27.6"));
    emulator.type("load rack1-a 0W");
    CHECK(comes_to_read(meter, "15.6"));

    emulator.process().signal(SIGTERM);
    CHECK(emulator.process().wait().status == 0);
}

TEST_CASE("a job in a frozen cgroup draws its frozen power") {
    Emulator emulator(one_rack_site());
    const Words meter = tcp_words(emulator.url_of("rack1-a", "schneider-pm5100"));
    const Process job({"sleep", "600"}, as_a_job(emulator));
    const auto folder = hal::move_to_new_cgroup(job.pid(), fmt::format("rig-test-{}", job.pid()));
    if (!folder) {
        skip(folder.error());
        return;
    }
    const std::unique_ptr<hal::Enclosure> cgroup = hal::cgroup_enclosure(*folder);
    CHECK(comes_to_read(meter, "17.1"));
    CHECK(eventually([&] { return cgroup->freeze(); }));
    CHECK(comes_to_read(meter, "15.684"));
    CHECK(eventually([&] { return cgroup->kill(); }));
}

TEST_CASE("the emulator refuses a write and a read of a gap") {
    Emulator emulator(one_rack_site());
    const std::string port = tcp_words(emulator.url_of("rack1-a", "schneider-pm5100"))[1];
    const auto mbpoll = [&](const Words& rest) {
        Words words{"mbpoll", "-1", "-0", "-o", "5", "-p", port};
        words.insert(words.end(), rest.begin(), rest.end());
        return run(words).err;
    };
    CHECK(contains(mbpoll({"-r", "3059", "127.0.0.1", "7"}), "Illegal function"));
    CHECK(contains(mbpoll({"-r", "3100", "127.0.0.1"}), "Illegal data address"));
}

TEST_CASE("faults of the link show on a real socket") {
    Emulator emulator(one_rack_site());
    const Words meter = tcp_words(emulator.url_of("rack1-a", "schneider-pm5100"));
    emulator.type("fault rack1-a one-connection");
    {
        Process first({"socat", "-d", "-d", "-u", "TCP4:127.0.0.1:" + meter[1], "STDOUT"});
        first.await("starting data transfer");
        CHECK(mbpoll_power(meter).status != 0);
    }
    CHECK(comes_to_read(meter, "15.6"));

    emulator.type("fault rack1-a late");
    const auto asked = std::chrono::steady_clock::now();
    CHECK(comes_to_read(meter, "15.6"));
    CHECK((std::chrono::steady_clock::now() - asked >= std::chrono::milliseconds{700}));

    emulator.type("clear rack1-a");
    emulator.type("fault rack1-a garbage");
    CHECK(contains(mbpoll_power(meter).err, "Invalid data"));
}

TEST_CASE("a link to an unplugged serial adapter is left alone") {
    ScratchFolder folder;
    const std::filesystem::path line = folder.path() / "tty";
    create_symlink(folder.path() / "unplugged", line);
    const std::string site = folder.write("site.toml", one_meter_site("rtu://" + line.string()));
    CHECK(run_headroom({"emulate", site}).status == 2);
    CHECK(read_symlink(line).filename() == "unplugged");
}

TEST_CASE("mbpoll reads the emulator over RTU at the site's own path") {
    ScratchFolder folder;
    const std::filesystem::path line = folder.path() / "tty";
    const std::string site =
        folder.write("site.toml", one_meter_site("rtu://" + line.string() + "?parity=none"));
    Process emulator({program_path("headroom"), "emulate", site});
    emulator.await("ready: ");
    CHECK(comes_to_read({"-m", "rtu", "-P", "none", line}, "2"));

    const Finished second = run_headroom({"emulate", site});
    CHECK(second.status == 2);
    CHECK(contains(second.err, "may be a real serial line"));

    emulator.signal(SIGINT);
    CHECK(emulator.wait().status == 0);
    CHECK_FALSE(is_symlink(line));
}

TEST_CASE("a serial line that is wired to another machine is served with a flag") {
    ScratchFolder folder;
    const std::filesystem::path ours = folder.path() / "ours";
    const std::filesystem::path theirs = folder.path() / "theirs";
    const Process cable({"socat", "pty,raw,echo=0,link=" + ours.string(),
                         "pty,raw,echo=0,link=" + theirs.string()});
    REQUIRE(eventually([&] { return exists(ours) && exists(theirs); }));
    Process emulator(
        {program_path("headroom"), "emulate", "--external",
         folder.write("site.toml", one_meter_site("rtu://" + ours.string() + "?parity=none"))});
    emulator.await("ready: ");
    CHECK(comes_to_read({"-m", "rtu", "-P", "none", theirs}, "2"));
}

TEST_CASE("an address beyond loopback is served only with a flag") {
    if (run({"unshare", "-rn", "ip", "link", "set", "lo", "up"}).status != 0) {
        skip("no network namespace can be made here");
        return;
    }
    ScratchFolder folder;
    const Finished inside = run({"unshare", "-rn", "sh", "-c", R"(
        ip link set lo up && ip address add 192.0.2.7/32 dev lo || exit
        "$0" emulate "$1"; echo "without: $?"
        "$0" emulate "$1" --external | {
            grep -q ready && mbpoll -1 -0 -o 5 -r 3059 -t 4:float -B 192.0.2.7; kill 0; })",
                                 program_path("headroom"),
                                 folder.write("site.toml", one_meter_site("tcp://192.0.2.7"))});
    INFO(inside.out, inside.err);
    CHECK(contains(inside.err, "is not on loopback"));
    CHECK(contains(inside.out, "without: 2"));
    CHECK(contains(inside.out, "[3059]: \t2\n"));
}

TEST_CASE("every Modbus profile is served over TCP and RTU with several units each") {
    const Words profiles{"schneider-pm5100", "schneider-iem3000", "siemens-pac2200",
                         "janitza-umg96",    "abb-b23",           "eastron-sdm630",
                         "gavazzi-em24",     "raritan-xerus",     "sunspec"};
    std::string site;
    for (std::size_t unit = 1; unit <= profiles.size(); ++unit) {
        for (const std::string url : {"tcp://127.0.0.1:1502", "rtu:///nowhere/tty"}) {
            site += fmt::format(
                "[[domain]]\nname = '{0}{1}'\nother_load = '{1}00 W'\n"
                "meter = {{ profile = '{2}', url = '{3}', unit = {1} }}\n",
                url.substr(0, 3), unit, profiles[unit - 1], url);
        }
    }
    ScratchFolder folder;
    Emulator emulator(folder.write("site.toml", site));
    for (std::size_t unit = 1; unit <= profiles.size(); ++unit) {
        for (const char* link : {"tcp", "rtu"}) {
            const std::string& profile = profiles[unit - 1];
            const Finished probed = run_headroom(
                {"probe", emulator.url_of(fmt::format("{}{}", link, unit), profile), "--json",
                 "--profile", profile, "--unit", std::to_string(unit), "--timeout", "10s"});
            INFO(profile, probed.out, probed.err);
            CHECK(boost::json::parse(probed.out).at("power_w").to_number<double>() ==
                  doctest::Approx(100.0 * static_cast<double>(unit)).epsilon(0.001));
        }
    }
}

TEST_CASE("a job trace and a scenario's load both show on the meter") {
    ScratchFolder folder;
    Emulator emulator(
        one_rack_site(),
        {"--trace",
         folder.write("jobs.csv", "job,submit_s,duration_s,gpus,threads\na,50,99999,4,32\n"),
         "--scenario", folder.write("load.toml", "load = { domain = 'rack1-a', power = '1 kW' }")});
    CHECK(comes_to_read(tcp_words(emulator.url_of("rack1-a", "schneider-pm5100")), "19.5"));
}

TEST_CASE("real jobs and a trace's jobs draw a shape") {
    ScratchFolder folder;
    Emulator emulator(one_rack_site(),
                      {"--trace", folder.write("jobs.csv", "submit_s,duration_s,gpus\n0,99999,4\n"),
                       "--shape", folder.write("shape.csv", "time_s,power_w\n0,250\n")});
    const Process job({"sleep", "600"}, as_a_job(emulator));
    CHECK(comes_to_read(tcp_words(emulator.url_of("rack1-a", "schneider-pm5100")), "17.2"));
}

TEST_CASE("the meter follows a stranger on stand-in GPUs and its limit") {
    ScratchFolder folder;
    create_directory(folder.path() / "dgx02");
    folder.write("dgx02/gpus", "4\n");
    Emulator emulator(one_rack_site(), {"--standin-gpus", folder.path()});
    const Words meter = tcp_words(emulator.url_of("rack1-a", "schneider-pm5100"));
    const Process stranger(
        {program_path("../standin/gpu-load"), "--watts", "678"},
        {.environment = {"HEADROOM_STANDIN=" + (folder.path() / "dgx02").string(),
                         "CUDA_VISIBLE_DEVICES=0,1"}});
    CHECK(comes_to_read(meter, "16.8"));
    folder.write("dgx02/limit-1", "278\n");
    CHECK(comes_to_read(meter, "16.4"));
}

TEST_CASE("the emulator will not write over its site file") {
    ScratchFolder folder;
    const std::string text = one_meter_site("tcp://127.0.0.1:1502");
    const std::string site = folder.write("site.toml", text);
    CHECK(run_headroom({"emulate", site, "--write-site", site}).status == 2);
    CHECK(contents_of(site) == text);
}

}  // namespace
}  // namespace headroom::test
