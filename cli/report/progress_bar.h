#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace edgetop::cli {

// One line on stderr, if that is a terminal. It is erased at the end. For one thread at a time.
class ProgressBar {
 public:
  // `total` is none for a pipe.
  explicit ProgressBar(std::optional<std::uint64_t> total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::uint64_t bytes, std::uint64_t lines);

 private:
  std::optional<std::uint64_t> total_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace edgetop::cli
