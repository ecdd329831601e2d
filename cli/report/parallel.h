#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace edgetop::cli {

// Calls work(0) to work(tasks - 1) on up to `threads` threads, and passes on what one of them throws.
inline void in_parallel(std::size_t threads, std::size_t tasks,
                        const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto run = [&] {
    for (std::size_t task = next++; task < tasks; task = next++) work(task);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min(threads, tasks); ++i)
    others.push_back(std::async(std::launch::async, run));
  run();
  for (std::future<void>& other : others) other.get();
}

}  // namespace edgetop::cli
