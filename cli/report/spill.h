#pragma once

#include <mutex>

#include "agent/count/pane.h"
#include "agent/store/segment_set.h"
#include "agent/store/segment_writer.h"

namespace edgetop::cli {

// Panes that did not fit in memory, as segments in $TMPDIR. The files have no names, so they go with
// the process however it ends. All calls throw Error.
class Spill {
 public:
  // `owners` must outlive it.
  explicit Spill(const Owners& owners) : owners_(owners) {}

  // Any thread.
  void add(const agent::Pane& pane);
  void add(agent::SegmentFile segment);
  // After the last add().
  std::vector<agent::Source> sources() const;

 private:
  using Tier = std::vector<agent::SegmentFile>;

  const Owners& owners_;
  std::mutex mutex_;
  // A full tier becomes one segment of the next, so that few files are open.
  std::vector<Tier> tiers_;
};

}  // namespace edgetop::cli
