#include "protocol/topn/floors.h"

#include <algorithm>

namespace edgetop {

Floors::Floors(std::span<const Entry* const> floors) {
  for (const Entry* floor : floors) {
    sum_ += floor->value;
    if (floor->value > 0) keys_.emplace_back(floor->key);
  }
  std::sort(keys_.begin(), keys_.end());
}

std::uint32_t Floors::place_of(std::string_view key) const {
  return static_cast<std::uint32_t>(std::upper_bound(keys_.begin(), keys_.end(), key) - keys_.begin());
}

bool Floors::may_hide_better(Count value, std::string_view key) const {
  const auto ties_lost = static_cast<Count>(keys_.end() - std::lower_bound(keys_.begin(), keys_.end(), key));
  return sum_ > value || sum_ - ties_lost >= value;
}

}  // namespace edgetop
