#include "cli/remote/import.h"

#include "cli/commands/commands.h"
#include "cli/commands/remote_flags.h"

namespace edgetop::cli {

void add_import(CLI::App& app) {
  struct Options {
    RemoteOptions remote;
    std::string folder;
    bool replace = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand("import", "Load a backfill's boards into an aggregator");
  command.add_option("folder", options->folder, "What backfill.py wrote")->type_name("FOLDER")->required();
  command.add_flag("--replace", options->replace, "Also overwrite windows that the fleet has counted");
  add_remote_flags(command, options->remote);
  command.callback([options] { import_folder(Remote(options->remote), options->folder, options->replace); });
}

}  // namespace edgetop::cli
