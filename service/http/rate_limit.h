#pragma once

#include <chrono>
#include <map>
#include <string>

namespace edgetop::http {

// Lets each client make `per_second` requests a second, and two seconds' worth at once.
class RateLimit {
 public:
  using Clock = std::chrono::steady_clock;

  explicit RateLimit(double per_second);
  bool allow(const std::string& client, Clock::time_point now);

 private:
  Clock::duration cost_;
  // When each client will have paid off its requests. Those that have are forgotten.
  std::map<std::string, Clock::time_point> paid_off_;
  Clock::time_point next_sweep_;
};

}  // namespace edgetop::http
