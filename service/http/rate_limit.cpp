#include "service/http/rate_limit.h"

#include <algorithm>

namespace edgetop::http {

RateLimit::RateLimit(double per_second)
    : cost_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(1 / per_second))) {}

bool RateLimit::allow(const std::string& client, Clock::time_point now) {
  constexpr std::chrono::seconds kCredit{2};
  if (now >= next_sweep_) {
    std::erase_if(paid_off_, [&](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + kCredit;
  }
  Clock::time_point& paid_off = paid_off_[client];
  paid_off = std::max(paid_off, now);
  if (paid_off - now >= kCredit) return false;
  paid_off += cost_;
  return true;
}

}  // namespace edgetop::http
