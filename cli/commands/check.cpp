#include "cli/check/check.h"

#include <CLI/CLI.hpp>

#include "cli/commands/commands.h"

namespace edgetop::cli {

void add_check(CLI::App& app) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& command =
      *app.add_subcommand("check", "Validate a configuration or plan, or show how a log is read");
  command
      .add_option("file", options->file,
                  "A daemon's configuration, a plan, an owners or tokens file, or a log")
      ->type_name("FILE")
      ->required();
  command.add_option("--format", options->format, "The log's format; default: auto")->type_name("FORMAT");
  command.add_option("--domain", options->domain, "The domain of a log without a host field")
      ->type_name("NAME");
  command.add_option("--plan", options->plan, "Say which fields of this plan the logs lack")
      ->type_name("FILE");
  command.add_option("--lines", options->lines, "How many lines to show field by field; default: 2")
      ->type_name("N")
      ->check(CLI::Range(0, 100).description(""));
  command.callback([options] { check(*options); });
}

}  // namespace edgetop::cli
