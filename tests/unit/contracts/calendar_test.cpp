#include "policy/contracts/calendar.hpp"

#include "config/warnings/contract_warnings.hpp"
#include "tests/unit/contracts/contract_site.hpp"

namespace headroom::test {
namespace {

struct Tariff {
    explicit Tariff(const std::string& terms) : site(contract_site(terms)) {}

    [[nodiscard]] std::int64_t kw_at(const std::string& utc_time) const {
        return calendar.at(utc(utc_time)).milli / 1'000'000;
    }

    Site site;
    Calendar calendar{site.zone, site.domains[DomainId{0}].further_limits[0]};
};

std::string with_period(const std::string& keys) {
    return "limit = '10 kW'\nperiod = [{ limit = '5 kW', " + keys + " }]";
}

}  // namespace

TEST_CASE("a period keeps to the site's clocks through daylight saving") {
    const Tariff tariff(with_period("hours = '17:00-20:00'"));
    CHECK(tariff.calendar.steady_until(utc("2026-03-28 12:00")) == utc("2026-03-28 16:00"));
    CHECK(tariff.calendar.steady_until(utc("2026-03-28 19:00")) == utc("2026-03-29 15:00"));
    CHECK(tariff.calendar.steady_until(utc("2026-10-24 18:00")) == utc("2026-10-25 16:00"));
    CHECK(tariff.calendar.steady_until(utc("2077-07-01 12:00")) == utc("2077-07-01 15:00"));
}

TEST_CASE("an hour that is skipped never comes and one that is repeated comes twice") {
    const Tariff tariff(with_period("hours = '02:10-02:40'"));
    CHECK(tariff.calendar.lowest(utc("2026-03-28 12:00"), utc("2026-03-29 12:00")) ==
          watts(10'000));
    CHECK(tariff.kw_at("2026-10-25 00:20") == 5);
    CHECK(tariff.kw_at("2026-10-25 00:50") == 10);
    CHECK(tariff.calendar.steady_until(utc("2026-10-25 00:50")) == utc("2026-10-25 01:10"));
    CHECK(tariff.kw_at("2026-10-25 01:20") == 5);
}

TEST_CASE("hours past midnight belong to the day on which they began") {
    const Tariff tariff(with_period("hours = '22:00-06:00', days = 'Friday', months = 'nov-feb'"));
    CHECK(tariff.kw_at("2026-01-02 03:00") == 10);
    CHECK(tariff.kw_at("2026-01-02 21:00") == 5);
    CHECK(tariff.kw_at("2026-01-03 04:59") == 5);
    CHECK(tariff.kw_at("2026-01-03 05:00") == 10);
    CHECK(tariff.kw_at("2026-03-06 21:00") == 10);
}

TEST_CASE("the first period that applies wins and all are derated") {
    const Tariff tariff(R"(limit = "20 kW"
derate = 0.5
period = [{ limit = "40 kW", dates = ["2026-12-24..2026-12-25"] },
          { limit = "8 kW", days = ["mon-fri"] }])");
    CHECK(tariff.kw_at("2026-12-23 22:59") == 4);
    CHECK(tariff.kw_at("2026-12-23 23:00") == 20);
    CHECK(tariff.kw_at("2026-12-25 22:59") == 20);
    CHECK(tariff.kw_at("2026-12-26 12:00") == 10);
    const Row row = Wiring(tariff.site).rows[contract_row];
    CHECK(row.limit == watts(20'000));
    CHECK(row.assured == watts(4000));
}

TEST_CASE("windows begin on the local hour plus their offset") {
    Tariff tariff("limit = '10 kW'\nwindow = '30 min'\nwindow_offset = '20 s'");
    CHECK(tariff.calendar.window_start(utc("2026-06-01 10:30:19")) == utc("2026-06-01 10:00:20"));
    tariff.site.zone = hal::load_time_zone("Asia/Kathmandu").value();
    CHECK(tariff.calendar.window_start(utc("2026-06-01 10:30")) == utc("2026-06-01 10:15:20"));
}

TEST_CASE("a date is by the site's clocks unless it states an offset") {
    const TimeZone berlin = hal::load_time_zone("Europe/Berlin").value();
    CHECK(hal::parse_local_time(berlin, "2026-07-01 12:00") == utc("2026-07-01 10:00"));
    CHECK(hal::parse_local_time(berlin, "2026-07-01T12:00:00Z") == utc("2026-07-01 12:00"));
    CHECK(hal::local_time_text(berlin, utc("2026-03-29 01:00")) == "Sun 2026-03-29 03:00");
}

TEST_CASE("only a limit with windows holds and throttles by default") {
    const auto harshest = [](const std::string& terms) {
        return Wiring(contract_site(terms)).rows[contract_row].harshest;
    };
    CHECK(harshest("limit = '10 kW'\nwindow = '15 min'") == Harshest::throttle);
    CHECK(harshest("limit = '10 kW'\nwindow = '15 min'\nharshest = 'kill'") == Harshest::kill);
    CHECK(harshest("limit = '10 kW'" + solar_table) == Harshest::freeze);
}

TEST_CASE("a contract that cannot be meant is refused with its line") {
    const auto period = [](const std::string& keys) {
        return contract_site_text(with_period(keys));
    };
    const auto terms = [](const std::string& keys) {
        return contract_site_text("limit = '10 kW'\n" + keys);
    };
    const std::string dated = period("days = 'mon'");
    const std::string zoneless = dated.substr(dated.find('\n'));
    config::check_refusals({{terms("window = '7 min'"), "divide an hour"},
                            {terms("window_offset = '1 min'"), "needs a window"},
                            {terms("notice = '1 h'"), "needs a [[domain.also.period]]"},
                            {terms("period = [{ limit = '1 kW' }]"), "needs hours"},
                            {terms("generation = [{ url = 'command:/bin/true' }]"), "rating"},
                            {period("hours = '17-20'"), "times of day"},
                            {period("hours = '17:00-25:00'"), "times of day"},
                            {period("hours = '17:00-17:00'"), "times of day"},
                            {period("days = 'mon-fry'"), "\"fry\" is not known"},
                            {period("days = 'mon, wed'"), "is not known"},
                            {period("days = []"), "is empty"},
                            {period("dates = '2026-02-30'"), "is no date"},
                            {period("dates = '2026-03-02..2026-03-01'"), "ends before"},
                            {zoneless, "needs the site's clocks"},
                            {"time_zone = 'Europe/Atlantis'" + zoneless, "no time zone"},
                            {"time_zone = 'localtime'" + zoneless, "no time zone"},
                            {"[[domain]]\nname = 'a'\nwindow = '15 min'", "[[domain.also]]"}});
}

TEST_CASE("check warns of a lowest limit under idle load and of a period that cuts a window") {
    const Site site = contract_site(
        "limit = '10 kW'\nwindow = '30 min'\nperiod = [{ limit = '3 kW', hours = '17:10-18:00' }]");
    const std::vector<std::string> warnings = config::contract_warnings(site, Wiring(site));
    REQUIRE(warnings.size() == 2);
    CHECK(warnings[0] == "room (contract): idle load alone, 4 kW, passes its lowest limit, 3 kW");
    CHECK(warnings[1].find("within a window") != std::string::npos);
}

}  // namespace headroom::test
