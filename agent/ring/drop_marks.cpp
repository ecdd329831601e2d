#include "agent/ring/drop_marks.h"

#include <algorithm>
#include <utility>

namespace edgetop::agent {

std::vector<Drops> date_drops(std::span<const std::uint64_t> marks, std::uint64_t seen, std::uint64_t total,
                              Time now) {
  std::vector<std::pair<std::uint64_t, Time>> steps;
  for (const std::uint64_t mark : marks) {
    const auto ahead = static_cast<std::int32_t>(static_cast<std::uint32_t>(mark - seen));
    const Time time{Duration{mark >> 32}};
    if (mark != 0 && ahead > 0) steps.emplace_back(std::min(seen + ahead, total), std::min(time, now));
  }
  steps.emplace_back(total, now);
  std::sort(steps.begin(), steps.end());

  std::vector<Drops> drops;
  for (const auto& [count, time] : steps) {
    if (count > seen) drops.push_back({time, count - std::exchange(seen, count)});
  }
  return drops;
}

}  // namespace edgetop::agent
