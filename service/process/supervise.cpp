#include "service/process/supervise.h"

#include <malloc.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "service/log.h"

namespace edgetop {
namespace {

using std::chrono::microseconds;

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

void reload_and_tell(const std::function<void()>& reload) {
  const auto now = std::chrono::duration_cast<microseconds>(Heartbeat::Clock::now().time_since_epoch());
  ::sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()).c_str());
  try {
    reload();
    ::sd_notify(0, "READY=1\nSTATUS=");
  } catch (const std::exception& error) {
    log::error("reload failed: {}", error.what());
    ::sd_notify(0, "READY=1\nSTATUS=The last reload failed; see the log.");
  }
}

}  // namespace

void prepare_daemon(int spare_bytes) {
  log::stamp_lines();
  const sigset_t awaited = signal_set({SIGTERM, SIGINT, SIGHUP});
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  // The calls that would raise these report the trouble themselves.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);

  // Left alone, glibc keeps a heap for each thread, and stops unmapping large blocks once one was freed.
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_THRESHOLD, spare_bytes / 8);
  ::mallopt(M_TRIM_THRESHOLD, spare_bytes);
}

void supervise(const Heartbeat& heartbeat, const std::function<void()>& reload) {
  std::uint64_t watchdog_usec = 0;
  const bool watched = ::sd_watchdog_enabled(0, &watchdog_usec) > 0;
  const microseconds pause(watched ? watchdog_usec / 4 : 3'600'000'000);
  const timespec timeout{.tv_sec = pause.count() / 1'000'000, .tv_nsec = pause.count() % 1'000'000 * 1000};
  const sigset_t awaited = signal_set({SIGTERM, SIGINT, SIGHUP});

  ::sd_notify(0, "READY=1");
  for (int signal = 0; signal != SIGTERM && signal != SIGINT;
       signal = ::sigtimedwait(&awaited, nullptr, &timeout)) {
    if (signal == SIGHUP) reload_and_tell(reload);
    if (watched && heartbeat.silence() < 2 * pause) ::sd_notify(0, "WATCHDOG=1");
  }
  ::sd_notify(0, "STOPPING=1");
  log::info("stopping");
  const sigset_t fatal = signal_set({SIGTERM, SIGINT});
  ::pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
}

}  // namespace edgetop
