#pragma once

#include "agent/input/input.h"
#include "agent/ring/record_decoder.h"
#include "agent/ring/ring_file.h"

namespace edgetop::agent {

// How far one lane has been handed over.
struct LanePosition {
  std::uint64_t read = 0;
  std::uint64_t drops = 0;

  bool operator==(const LanePosition&) const = default;
};

// Reads one ring file in rounds. A round takes what was published when it began, so a busy writer
// can neither starve the other lanes nor keep the agent spinning on a record at a time.
class RingReader {
 public:
  // `saved` is a checkpoint() of the same file, or empty to start with what was never freed.
  RingReader(std::unique_ptr<RingFile> file, const std::vector<LanePosition>& saved, Counters& counters);

  RingFile& file() { return *file_; }
  // Nothing in the file can be believed any more, and the other calls leave it alone.
  bool damaged() const { return damaged_; }

  // Also hands over the drops.
  void begin_round(RecordSink& sink, Instant now);
  bool round_done() const { return oldest_unread() == nullptr; }
  // Hands over a piece of the lane that is furthest behind. Returns the bytes that it took.
  std::size_t read(RecordDecoder& decoder, RecordSink& sink, Instant now);
  // The time of the last record of the lane that is furthest behind. Only before round_done().
  Time progress() const { return oldest_unread()->time; }

  std::vector<LanePosition> checkpoint();
  // Gives the writers back the room of the last checkpoint().
  void free();
  bool needs_room() const;
  bool all_freed() const;

 private:
  struct Lane {
    int index = 0;
    LanePosition now, saved, freed;
    std::uint64_t end = 0;  // of this round
    Time time = Time::min();
  };

  const Lane* oldest_unread() const;
  bool usable();
  void note_drops(Lane& lane, std::uint64_t total, RecordSink& sink, Instant now);

  std::unique_ptr<RingFile> file_;
  Counters& counters_;
  std::vector<Lane> lanes_;
  bool damaged_ = false;
};

}  // namespace edgetop::agent
