#include "cli/demo/demo.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands/commands.h"

namespace edgetop::cli {

void add_demo(CLI::App& app) {
  struct Flags {
    bool serve = false;
    bool tokens = false;
    std::uint16_t port = 7411;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App* command = app.add_subcommand("demo", "Run an aggregator and three agents over made-up traffic");
  CLI::Option* serve =
      command->add_flag("--serve", flags->serve, "Keep the traffic and the dashboard running until Ctrl-C");
  command->add_option("--port", flags->port, "The dashboard's port on 127.0.0.1; 0 picks a free one")
      ->capture_default_str()
      ->needs(serve);
  command->add_flag("--tokens", flags->tokens, "Require signing in, and print a reader's and a user's token")
      ->needs(serve);
  command->callback([flags] { flags->serve ? demo::serve(flags->port, flags->tokens) : demo::show(); });
}

}  // namespace edgetop::cli
