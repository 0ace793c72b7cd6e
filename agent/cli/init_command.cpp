#include "agent/cli/init_command.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <memory>

#include "agent/cli/flag_readers.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/first_site.hpp"
#include "config/meters/meter_options.hpp"
#include "hal/files/cell_text.hpp"
#include "hal/system/descriptor.hpp"

namespace headroom::agent {
namespace {

struct InitOptions {
    std::string file = "site.toml";
    config::FirstSite site;
    bool force = false;
    bool json = false;
};

Result<double> parse_derate(std::string_view text) {
    return text.ends_with('%') ? failure("is a fraction; write 80% as 0.8")
                               : hal::parse_number(text, hal::DecimalMark::point);
}

void write_first_site(const InitOptions& options, const std::string& text) {
    std::FILE* stream =
        options.file == "-" ? stdout : std::fopen(options.file.c_str(), options.force ? "w" : "wx");
    if (stream == nullptr) {
        throw InputError(
            printable(errno == EEXIST
                          ? options.file + " exists; name another file, or replace it with --force"
                          : fmt::format("cannot write {}: {}", options.file, hal::error_text())));
    }
    const bool is_put = std::fputs(text.c_str(), stream) >= 0;
    if (std::fclose(stream) != 0 || !is_put) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot write " + printable(options.file));
    }
}

/// Fit to paste into a shell, where it is one word and no flag.
std::string file_as_typed(const std::string& file) {
    std::string word = file.starts_with('-') ? "./" : "";
    for (const char letter : printable(file)) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x80 && std::isalnum(code) == 0 &&
            std::string_view("/._-").find(letter) == std::string_view::npos) {
            word += '\\';
        }
        word += letter;
    }
    return word;
}

void print_next_steps(const InitOptions& options) {
    const std::string file = file_as_typed(options.file);
    const bool is_metered = !options.site.meter.empty();
    const bool is_the_units = absolute(std::filesystem::path(options.file)).lexically_normal() ==
                              "/etc/headroom/site.toml";
    fmt::print(
        "Wrote {}, in shadow mode: Headroom will decide and log, and touch no job.\n\n"
        "1. Edit it, until its limits, meters and nodes are yours.\n"
        "2. Check it:              headroom check {}{}\n"
        "3. Start the controller:  {}\n"
        "4. Watch:                 headroom status\n\n"
        "Each GPU host then needs an agent: see `man headroom-node`.\n",
        printable(options.file), is_metered ? "--live " : "", file,
        is_the_units ? "systemctl enable --now headroomd"
                     : fmt::format("headroomd {} --state state", file));
}

int run_init(const InitOptions& options) {
    if (options.file == "-" && options.json) {
        throw InputError("--json needs a file to write");
    }
    const Result<std::string> text = config::first_site_text(options.site, options.file);
    if (!text) {
        throw InputError("nothing is written: " + printable(text.error()));
    }
    write_first_site(options, *text);
    if (options.json) {
        print_json({{"file", printable(options.file)}, {"mode", "shadow"}});
    } else if (options.file != "-") {
        print_next_steps(options);
    }
    return exit_done;
}

}  // namespace

void add_init_command(Flags& program) {
    const auto options = std::make_shared<InitOptions>();
    config::FirstSite& site = options->site;
    Flags flags = program.command("init", "Write a commented site file, in shadow mode");
    flags.text("FILE", options->file, "The file to write, or - for standard output");
    flags.text("--nodes", site.nodes, "The nodes' names, with ranges as in Slurm");
    flags.text("--node-type", site.node_type, "Their shipped type");
    flags.value("--limit", "LIMIT", site.limit, not_empty,
                "What feeds them, like 40kW, or 63A on each phase (default: their nameplate)");
    flags.text("--voltage", site.voltage, "From line to neutral, like 230V, for a limit in amps");
    flags.value("--phases", "N", site.phases, whole_number(1, 3), "1 to 3, with --voltage");
    flags.value("--derate", "FRACTION", site.derate, parse_derate,
                "The part of the limit that may be used, like 0.8 (default 1)");
    flags.text("--meter", site.meter, "The URL of their meter, as for `headroom probe`");
    flags.text("--profile", site.profile, "The kind of meter").needs("--meter");
    flags
        .value("--unit", "N", site.unit, whole_number(0, config::max_unit),
               "Its Modbus unit id (default 1)")
        .needs("--meter");
    flags.text("--credentials", site.credentials, "SNMP's file, counted from FILE's folder")
        .needs("--meter");
    flags.toggle("--force", options->force, "Replace FILE if it exists");
    flags.toggle("--json", options->json, "Print one JSON object");
    flags.action([options] { return run_init(*options); });
}

}  // namespace headroom::agent
