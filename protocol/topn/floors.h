#pragma once

#include <span>

#include "protocol/topn/entry.h"

namespace edgetop {

// Holds any sum of Counts.
using Wide = unsigned __int128;

// The floors of all sources together.
class Floors {
 public:
  explicit Floors(std::span<const Entry* const> floors);

  Wide sum() const { return sum_; }
  // How many floors have a key that is not greater. A key sorts before a floor's if its place is lower.
  std::uint32_t place_of(std::string_view key) const;
  // The most that a key of that place can have if no source has sent it.
  Wide most(std::uint32_t place) const { return sum_ - (keys_.size() - place); }
  // Whether a key that no source sent could rank before this one.
  bool may_hide_better(Count value, std::string_view key) const;

 private:
  Wide sum_ = 0;
  std::vector<std::string> keys_;  // in order
};

}  // namespace edgetop
