#include "agent/state/state_file.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// "Hdrm", which tells our file from another program's.
constexpr int application_id = 0x4864726D;
/// For an operator's `sqlite3` to finish reading.
constexpr int most_busy_milliseconds = 2000;
constexpr std::chrono::seconds latest_date = std::chrono::years{1000};
constexpr std::size_t longest_change_text = 256;

// In each enum's order.
constexpr auto figure_names =
    std::to_array<std::string_view>({"foreign_load", "node_charge", "node_fallback", "dead_feed"});
constexpr auto order_kind_names =
    std::to_array<std::string_view>({"node_off", "feed_out", "meter_out", "limit"});

constexpr const char* schema = R"(
    CREATE TABLE controller (epoch INTEGER NOT NULL, exact INTEGER NOT NULL) STRICT;
    CREATE TABLE handover (kind TEXT NOT NULL, name TEXT NOT NULL, power_mw INTEGER NOT NULL) STRICT;
    CREATE TABLE orders (kind TEXT NOT NULL, name TEXT NOT NULL,
                         power_mw INTEGER, current_ma INTEGER, until_unix_s INTEGER) STRICT;
    CREATE TABLE changes (id INTEGER PRIMARY KEY, at TEXT, who TEXT, what TEXT) STRICT;)";

using Cell = std::variant<std::monostate, std::int64_t, std::string>;
using Cells = std::vector<Cell>;

int pragma(SQLite::Database& database, const std::string& name) {
    return database.execAndGet("PRAGMA " + name).getInt();
}

/// Whether it has our tables. Throws if it has any others.
bool has_schema(SQLite::Database& database) {
    if (pragma(database, "schema_version") == 0) {
        return false;
    }
    if (pragma(database, "application_id") != application_id) {
        throw std::runtime_error("it is another program's database");
    }
    if (const int format = pragma(database, "user_version"); format != state_format) {
        throw std::runtime_error(fmt::format(
            "it is of format {}, and this headroomd reads format {}. Run the version that wrote it",
            format, state_format));
    }
    return true;
}

template <typename Enum>
Enum kind_in(const SQLite::Column& column, std::span<const std::string_view> names) {
    const auto found = std::ranges::find(names, column.getString());
    if (found == names.end()) {
        throw std::runtime_error(fmt::format(R"(it has an unknown kind "{}")", column.getString()));
    }
    return static_cast<Enum>(found - names.begin());
}

std::int64_t number_in(const SQLite::Column& column, std::int64_t most) {
    const std::int64_t number = column.getInt64();
    if (number < 0 || number > most) {
        throw std::runtime_error(fmt::format("{} is out of range: {}", column.getName(), number));
    }
    return number;
}

template <typename Unit>
std::optional<Milli<Unit>> quantity_in(const SQLite::Column& column, Milli<Unit> most) {
    return column.isNull() ? std::nullopt
                           : std::optional(Milli<Unit>{number_in(column, most.milli)});
}

State read_state(SQLite::Database& database) {
    State state;
    for (SQLite::Statement row(database, "SELECT * FROM controller"); row.executeStep();) {
        state.handover.epoch =
            static_cast<std::uint64_t>(number_in(row.getColumn(0), INT64_MAX / 2));
        state.handover.exact = row.getColumn(1).getInt() == 1;
    }
    for (SQLite::Statement row(database, "SELECT * FROM handover"); row.executeStep();) {
        const auto figure = kind_in<Figure>(row.getColumn(0), figure_names);
        state.handover.figures[{figure, row.getColumn(1).getString()}] =
            Power{number_in(row.getColumn(2), max_power.milli)};
    }
    for (SQLite::Statement row(database, "SELECT * FROM orders"); row.executeStep();) {
        const auto kind = kind_in<OrderKind>(row.getColumn(0), order_kind_names);
        OrderTerms& terms = state.orders[{kind, row.getColumn(1).getString()}];
        terms.power = quantity_in(row.getColumn(2), max_power);
        terms.current = quantity_in(row.getColumn(3), max_operator_current);
        if (const SQLite::Column until = row.getColumn(4); !until.isNull()) {
            terms.until =
                hal::unix_epoch() + std::chrono::seconds{number_in(until, latest_date.count())};
        }
    }
    return state;
}

Cell cell_of(const SQLite::Column& column) {
    if (column.isNull()) {
        return {};
    }
    return column.isInteger() ? Cell{column.getInt64()} : Cell{column.getString()};
}

template <typename Unit>
Cell cell_of(const std::optional<Milli<Unit>>& quantity) {
    return quantity ? Cell{quantity->milli} : Cell{};
}

Cell cell_of(Time time) {
    const auto since = [&] {
        return std::chrono::round<std::chrono::seconds>(time - hal::unix_epoch());
    };
    return time == never ? Cell{} : Cell{since().count()};
}

void run_with(SQLite::Statement& statement, const Cells& cells) {
    statement.reset();
    statement.clearBindings();
    int place = 0;
    for (const Cell& cell : cells) {
        ++place;
        if (const auto* number = std::get_if<std::int64_t>(&cell)) {
            statement.bind(place, *number);
        } else if (const auto* text = std::get_if<std::string>(&cell)) {
            statement.bind(place, *text);
        }
    }
    statement.exec();
}

/// Makes a table hold these rows, and leaves alone those that it already has.
void match_table(SQLite::Database& database, std::string_view table, std::set<Cells> rows) {
    SQLite::Statement present(database, fmt::format("SELECT rowid, * FROM {}", table));
    SQLite::Statement remove(database, fmt::format("DELETE FROM {} WHERE rowid = ?", table));
    const int columns = present.getColumnCount();
    while (present.executeStep()) {
        Cells cells;
        for (int column = 1; column < columns; ++column) {
            cells.push_back(cell_of(present.getColumn(column)));
        }
        if (rows.erase(cells) == 0) {
            run_with(remove, {present.getColumn(0).getInt64()});
        }
    }
    const std::vector places(static_cast<std::size_t>(columns - 1), '?');
    SQLite::Statement insert(
        database, fmt::format("INSERT INTO {} VALUES ({})", table, fmt::join(places, ",")));
    for (const Cells& cells : rows) {
        run_with(insert, cells);
    }
}

void write_state(SQLite::Database& database, const State& state) {
    const NamedHandover& handover = state.handover;
    match_table(
        database, "controller",
        {{static_cast<std::int64_t>(handover.epoch), std::int64_t{handover.exact ? 1 : 0}}});
    std::set<Cells> figures;
    for (const auto& [subject, power] : handover.figures) {
        figures.insert({std::string(figure_names.at(index_of(subject.first))), subject.second,
                        std::clamp(power, Power{}, max_power).milli});
    }
    match_table(database, "handover", std::move(figures));
    std::set<Cells> orders;
    for (const auto& [subject, terms] : state.orders) {
        orders.insert({std::string(order_kind_names.at(index_of(subject.first))), subject.second,
                       cell_of(terms.power), cell_of(terms.current), cell_of(terms.until)});
    }
    match_table(database, "orders", std::move(orders));
}

void log_changes(SQLite::Database& database, std::span<const Change> changes) {
    SQLite::Statement insert(
        database,
        "INSERT INTO changes VALUES (NULL, strftime('%Y-%m-%dT%H:%M:%SZ', ?, 'unixepoch'), ?, ?)");
    for (const Change& change : changes) {
        run_with(insert, {cell_of(change.at), change.who.substr(0, longest_change_text),
                          change.what.substr(0, longest_change_text)});
    }
    database.exec(fmt::format("DELETE FROM changes WHERE id <= (SELECT max(id) FROM changes) - {}",
                              most_changes_kept));
}

SQLite::Database open_database(const std::filesystem::path& file) {
    // The dot keeps a relative path such as "file:x" from passing for a URI.
    SQLite::Database database(("." / file).string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                              most_busy_milliseconds);
    // A journal that stays needs no new blocks, so most writes succeed even on a full disk.
    database.exec("PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL");
    return database;
}

}  // namespace

State load_state(const std::filesystem::path& file) {
    if (!exists(file)) {
        return {};
    }
    try {
        SQLite::Database database = open_database(file);
        if (!has_schema(database)) {
            return {};
        }
        if (database.execAndGet("PRAGMA quick_check(1)").getString() != "ok") {
            throw std::runtime_error("it is damaged");
        }
        return read_state(database);
    } catch (const std::runtime_error& error) {
        throw InputError(fmt::format(
            "{}: {}. To start without operators' limits and marks and the handover, remove it",
            file.string(), error.what()));
    }
}

// It is opened each time, so that a file that was removed or a disk that came back heals itself.
Result<void> save_state(const std::filesystem::path& file, const State& state,
                        std::span<const Change> changes) {
    try {
        SQLite::Database database = open_database(file);
        SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
        if (!has_schema(database)) {
            database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                      application_id, state_format, schema));
        }
        write_state(database, state);
        log_changes(database, changes);
        transaction.commit();
        return {};
    } catch (const std::runtime_error& error) {
        return failure(fmt::format("cannot write {}: {}", file.string(), error.what()));
    }
}

}  // namespace headroom::agent
