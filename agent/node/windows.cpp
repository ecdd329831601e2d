#include "agent/node/windows.h"

#include "protocol/plan/grid.h"

namespace edgetop::agent {
namespace {

bool has(const WindowStatuses& stored, const WindowStatuses::value_type& window) {
  const auto found = stored.find(window.first);
  return found != stored.end() && found->second == window.second;
}

}  // namespace

Time last_cutoff(const Plan& plan, Range slice) {
  Time cutoff = Time::min();
  const Time last = slice.end - Duration{1};
  for (const Window& window : plan.windows) {
    const Time end = window_at(plan, window, window.slide ? last + window.length : last).end;
    cutoff = std::max(cutoff, end + window.allowed_lateness);
  }
  return cutoff;
}

void Tally::add(const SegmentInfo& segment, Time cutoff) {
  lost += segment.lost;
  if (segment.arrival >= cutoff) {
    lost.late += segment.lines;
    return;
  }
  (segment.file == 0 ? lost.dropped : lines) += segment.lines;
  if (segment.lines > 0) sequence = std::max(sequence, segment.sequence);
}

WindowStatuses kept_windows(const State& state) {
  WindowStatuses statuses;
  if (state.plans.empty()) return statuses;
  const Plan& plan = state.newest_plan();
  for (const Window& window : plan.windows) {
    if (window.slide) continue;
    std::map<Range, Tally> tallies;
    std::vector<Range> straddling;
    Range range;
    for (const Segment& segment : state.segments) {
      if (!range.contains(segment.info.range.start))
        range = window_at(plan, window, segment.info.range.start);
      if (!range.contains(segment.info.range)) straddling.push_back(segment.info.range);
      tallies[range].add(segment.info, range.end + window.allowed_lateness);
    }
    for (const Range& cut : straddling) {
      auto first = tallies.lower_bound(window_at(plan, window, cut.start));
      while (first != tallies.end() && first->first.start < cut.end) first = tallies.erase(first);
    }
    for (const auto& [kept, tally] : tallies) {
      if (kept.start < state.kept_from) continue;
      statuses[{kept, window.name}] = {window.name, kept, tally.sequence, tally.lines, tally.lost};
    }
  }
  return statuses;
}

void Confirmations::forget(std::size_t aggregator) {
  const std::lock_guard lock(mutex_);
  stored_.at(aggregator).clear();
}

void Confirmations::add(std::size_t aggregator, const std::vector<wire::WindowStatus>& windows,
                        const WindowStatuses& kept) {
  const std::lock_guard lock(mutex_);
  WindowStatuses& stored = stored_.at(aggregator);
  for (const wire::WindowStatus& status : windows) stored[{status.range, status.window}] = status;
  std::erase_if(stored, [&](const auto& window) { return !kept.contains(window.first); });
}

std::vector<wire::WindowStatus> Confirmations::unconfirmed(std::size_t aggregator,
                                                           const WindowStatuses& kept) const {
  const std::lock_guard lock(mutex_);
  std::vector<wire::WindowStatus> windows;
  for (const auto& window : kept) {
    if (!has(stored_.at(aggregator), window)) windows.push_back(window.second);
  }
  return windows;
}

std::vector<wire::WindowStatus> Confirmations::awaited(const WindowStatuses& kept,
                                                       std::size_t aggregators) const {
  const std::lock_guard lock(mutex_);
  std::vector<wire::WindowStatus> windows;
  for (const auto& window : kept) {
    std::size_t count = 0;
    for (const WindowStatuses& stored : stored_) count += has(stored, window) ? 1 : 0;
    if (count < aggregators) windows.push_back(window.second);
  }
  return windows;
}

}  // namespace edgetop::agent
