#include <CLI/CLI.hpp>

#include "cli/backfill/steps.h"
#include "cli/commands/commands.h"

namespace edgetop::cli {

void add_backfill(CLI::App& app) {
  const auto flags = std::make_shared<StepFlags>();
  // No group, so that --help leaves it out.
  CLI::App& command = *app.add_subcommand("backfill", "The steps that backfill.py runs on Spark")->group("");
  command.require_subcommand(1)->fallthrough();
  command.add_option("--plan", flags->plan);
  command.add_option("--owners", flags->owners);
  command.add_option("--window", flags->windows)->allow_extra_args(false);
  command.add_option("--folder", flags->folder);
  command.add_option("--log", flags->log);
  command.add_option("--format", flags->format);
  command.add_option("--domain", flags->domain);
  command.add_option("--geo-database", flags->geo_databases)->allow_extra_args(false);
  command.add_option("--seed", flags->seed);
  command.add_option("--shards", flags->shards)->check(CLI::Range(1, 1024));
  command.add_option("--memory", flags->memory);
  command.add_option("--start", flags->start);
  command.add_option("--rejected", flags->rejected);
  const auto step = [&](const char* name, void (*work)(const StepFlags&)) {
    command.add_subcommand(name)->callback([flags, work] { work(*flags); });
  };
  step("plan", print_backfill_plan);
  step("sum", sum_log);
  step("leaders", keep_leaders);
  step("window", print_window);
}

}  // namespace edgetop::cli
