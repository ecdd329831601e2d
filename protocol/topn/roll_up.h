#pragma once

#include "protocol/topn/entry.h"

namespace edgetop {

// Joins rankings that share no key, such as the URL boards of several domains, in memory that does
// not grow with their number.
class RollUp {
 public:
  explicit RollUp(std::size_t rows) : limit_(rows) {}

  void add(const Ranking& part);
  Ranking ranking() const;

 private:
  std::size_t limit_;
  Ranking joined_;
  // No key whose place or value is in doubt ranks before this.
  Entry doubt_;
};

}  // namespace edgetop
