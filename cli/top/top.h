#pragma once

#include "cli/remote/remote.h"

namespace edgetop::cli {

// Those that are empty are the aggregator's to choose.
struct TopOptions {
  RemoteOptions remote;
  std::string metric;
  std::string level;
  std::string scope;
  std::string window;
  Duration interval{2};
};

// Ends the process when the user quits. Throws if there is no terminal or no first board.
[[noreturn]] void run_top(const TopOptions& options);

}  // namespace edgetop::cli
