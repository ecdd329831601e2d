#pragma once

#include <string>

namespace edgetop::cli {

struct CheckOptions {
  std::string file;
  std::string format;  // if set, the file is a log
  std::string domain;
  std::string plan;  // whose needs a log is held against; empty for the default plan
  std::size_t lines = 2;
};

// Prints what the file is and how it is read. Throws UsageError for one that is invalid, and Error if
// a log cannot be read or half of its first lines do not fit.
void check(const CheckOptions& options);

}  // namespace edgetop::cli
