#include "protocol/plan/grid.h"

#include <numeric>

namespace edgetop {

Duration pane_length(const Plan& plan) {
  std::int64_t seconds = 60;
  for (const Window& window : plan.windows) {
    seconds =
        std::gcd(seconds, std::gcd(window.length.count(), window.slide.value_or(window.length).count()));
  }
  return Duration{seconds};
}

Range window_at(const Plan& plan, const Window& window, Time time) {
  if (!window.slide) return plan.time_zone.slice(time, window.length);
  const Time end = plan.time_zone.slice(time, *window.slide).start;
  return {end - window.length, end};
}

Duration pane_age(const Plan& plan) {
  Duration longest{};
  for (const Window& window : plan.windows) {
    if (window.slide) longest = std::max(longest, window.length + *window.slide + window.allowed_lateness);
  }
  return longest + plan.watermark + std::chrono::minutes{5};
}

Range cell_at(const Plan& plan, Time time, Time now) {
  const Time old = now - pane_age(plan);
  const Range hour = plan.time_zone.slice(time, std::chrono::hours{1});
  if (hour.end + std::chrono::hours{2} <= old) return hour;
  const Range minutes = plan.time_zone.slice(time, std::chrono::minutes{5});
  return minutes.end <= old ? minutes : plan.time_zone.slice(time, pane_length(plan));
}

Range snap(const Plan& plan, Range range, Time now) {
  const Time soon = now + std::chrono::minutes{2};
  return {cell_at(plan, range.start, soon).start, cell_at(plan, range.end - Duration{1}, soon).end};
}

}  // namespace edgetop
