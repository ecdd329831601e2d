#pragma once

#include <CLI/CLI.hpp>

#include "cli/remote/remote.h"

namespace edgetop::cli {

inline void add_remote_flags(CLI::App& command, RemoteOptions& options) {
  const char* group = "Aggregator";
  command.add_option("--server", options.server, "Its address")
      ->type_name("URL")
      ->envname("EDGETOP_SERVER")
      ->capture_default_str()
      ->group(group);
  command.add_option("--ca", options.ca, "The certificates to trust for https (default: the system's)")
      ->type_name("FILE")
      ->group(group);
  command.add_option("--token-file", options.token_file, "Holds the token (default: $EDGETOP_TOKEN)")
      ->type_name("FILE")
      ->group(group);
}

}  // namespace edgetop::cli
