#pragma once

#include <atomic>
#include <chrono>
#include <functional>

// A daemon's dealings with signals and systemd.
namespace edgetop {

// Shows that a working thread is not stuck. Any thread may call.
class Heartbeat {
 public:
  using Clock = std::chrono::steady_clock;

  void beat() { last_ = Clock::now(); }
  Clock::duration silence() const { return Clock::now() - last_.load(); }

 private:
  std::atomic<Clock::time_point> last_{Clock::now()};
};

// Before the first thread starts: keeps signals for supervise(), raises the limit on descriptors,
// and makes freed memory go back to the system, but for about `spare_bytes`. Getting it anew is slow.
void prepare_daemon(int spare_bytes);

// Tells systemd that the daemon is ready, and returns on SIGTERM or SIGINT; a second one ends the
// process at once. Calls `reload` on SIGHUP and logs what it throws. Feeds systemd's watchdog while
// the heart beats.
void supervise(const Heartbeat& heartbeat, const std::function<void()>& reload);

}  // namespace edgetop
