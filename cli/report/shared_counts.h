#pragma once

#include <deque>
#include <mutex>

#include "cli/report/rankings.h"
#include "cli/report/spill.h"

namespace edgetop::cli {

// The counts of a whole report. Keys are split by hash among panes with a lock each, so that threads
// seldom meet however hot one domain or key is, and nothing is left to merge at the end.
class SharedCounts {
 public:
  // `plan` must outlive it.
  SharedCounts(const Plan& plan, const agent::KeyedBatch& like, std::size_t threads, std::uint64_t memory);

  // Any thread.
  void add(const agent::KeyedBatch& batch);
  // Once, after the last add().
  void finish();
  // Of the scopes that had traffic, or of just one. A URL table has only domains.
  Rankings rank(const RankingTask& task) const;

 private:
  struct alignas(64) Part {
    std::mutex mutex;
    std::optional<agent::Pane> pane;
  };

  std::size_t threads_;
  std::deque<Part> parts_;
  std::uint64_t part_memory_;
  Spill spill_;
};

}  // namespace edgetop::cli
