#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "service/http/message.h"

namespace edgetop {

// One answer to a Prometheus scrape. It starts with the process's own version, memory and CPU time.
class Exposition {
 public:
  // Only ever an operator's names, such as a node's: never a key, a domain or a user.
  using Labels = http::Fields;

  // The prefix, such as `edgetop_agent`, leads every name.
  explicit Exposition(std::string prefix);
  ~Exposition();

  // Adds `_total` to the name. A name may come again with other labels.
  void counter(const std::string& name, const char* help, std::uint64_t value, const Labels& labels = {});
  void gauge(const std::string& name, const char* help, std::uint64_t value, const Labels& labels = {});

  http::Response response() const;

 private:
  struct Families;
  std::string prefix_;
  std::unique_ptr<Families> families_;
};

}  // namespace edgetop
