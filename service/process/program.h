#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace edgetop {

struct Program {
  std::string name;
  std::string help;
  // Long options that take a value, without their dashes. --help and --version come with every program.
  std::vector<std::string> options;
};

struct Arguments {
  std::multimap<std::string, std::string, std::less<>> options;
  std::vector<std::string> operands;

  // Empty if it was not given. Throws UsageError if it was given twice.
  std::string value(std::string_view option) const;
};

// All of a daemon's main(). Returns 0, or 2 after a UsageError, or 1 after any other exception.
int run_program(const Program& program, int argc, char** argv,
                const std::function<void(const Arguments&)>& work);

}  // namespace edgetop
