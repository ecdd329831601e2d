#pragma once

#include <functional>
#include <mutex>

#include "agent/input/archive.h"
#include "agent/parse/log_parser.h"
#include "cli/report/progress_bar.h"
#include "protocol/board/board.h"

namespace edgetop::cli {

// Deals out logs, one after another, in chunks of whole lines to the threads that drain it.
class LogFeed {
 public:
  // Throws UsageError for a bad format or a file that cannot be read. `wanted` must outlive it.
  LogFeed(std::vector<std::string> files, std::string format, std::string domain,
          const agent::Wanted& wanted);

  // Any number of threads at once. Returns how many lines this one read and rejected. If `take`
  // throws, the others stop too.
  LineCounts drain(const std::function<void(const agent::Batch&)>& take);
  // Afterwards: why some files could not be read to their end.
  const std::vector<std::string>& failures() const { return failures_; }

 private:
  struct Chunk;

  bool fill(Chunk& chunk);
  std::size_t read_whole_lines(std::vector<char>& buffer);
  std::size_t read_some(std::span<char> room);

  const std::vector<std::string> files_;
  const std::string format_;
  const std::string domain_;
  const agent::Wanted& wanted_;
  agent::RejectionSampler sampler_;

  std::mutex mutex_;
  ProgressBar progress_;
  bool stopped_ = false;
  std::size_t opened_ = 0;
  std::unique_ptr<agent::LogStream> stream_;  // null between files
  std::optional<agent::LogParser> parser_;
  std::string unended_line_;  // of an overlong one, only the start
  std::uint64_t line_number_ = 0;
  std::uint64_t all_lines_ = 0;
  std::uint64_t earlier_bytes_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace edgetop::cli
