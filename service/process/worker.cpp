#include "service/process/worker.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>

#include "service/log.h"

namespace edgetop {

std::jthread start_worker(const char* thread_name, std::chrono::milliseconds pause,
                          std::function<bool()> step) {
  return std::jthread([thread_name, pause, step = std::move(step)](const std::stop_token& stop) {
    ::pthread_setname_np(::pthread_self(), thread_name);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    try {
      while (!stop.stop_requested())
        if (!step()) stopped.wait_for(lock, stop, pause, [] { return false; });
    } catch (const std::exception& error) {
      log::error("{}", error.what());
      std::_Exit(1);
    }
  });
}

}  // namespace edgetop
