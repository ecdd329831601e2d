#include "agent/ring/ring_reader.h"

#include <algorithm>
#include <atomic>

#include "agent/ring/drop_marks.h"
#include "service/log.h"

namespace edgetop::agent {
namespace {

// More than any writer could drop between two looks, and far below a random 64-bit number.
constexpr std::uint64_t kMostDrops = std::uint64_t{1} << 44;

std::uint64_t load(std::uint64_t& shared) { return std::atomic_ref(shared).load(std::memory_order_acquire); }

}  // namespace

RingReader::RingReader(std::unique_ptr<RingFile> file, const std::vector<LanePosition>& saved,
                       Counters& counters)
    : file_(std::move(file)), counters_(counters), lanes_(file_->shape().lanes + 1) {
  bool gap = false;
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[i];
    lane.index = static_cast<int>(i) - 1;
    ring_lane& shared = file_->lane(lane.index);
    lane.now = lane.freed = {load(shared.freed), load(shared.drops_freed)};
    if (saved.size() == lanes_.size()) {
      gap |= saved[i].read < lane.freed.read;
      lane.now = {std::max(saved[i].read, lane.freed.read), saved[i].drops};
    }
    lane.saved = lane.now;
    lane.end = lane.now.read;
  }
  if (gap) {
    ++counters_.input_gaps;
    log::warning("the checkpoint is older than the ring: the records in between are lost");
  }
  // A crash may have come between the checkpoint and this step.
  free();
}

bool RingReader::usable() {
  damaged_ = damaged_ || !file_->intact();
  return !damaged_;
}

void RingReader::begin_round(RecordSink& sink, Instant now) {
  if (!usable()) return;
  for (Lane& lane : lanes_) {
    ring_lane& shared = file_->lane(lane.index);
    const std::uint64_t written = load(shared.written);
    const std::uint64_t dropped = load(shared.dropped);
    const std::uint64_t room = lane.index < 0 ? 0 : file_->shape().lane_bytes;
    // Differences wrap, so a counter that went back fails these tests too.
    damaged_ = written - lane.now.read > room || (written | lane.now.read) % RING_ALIGN != 0 ||
               dropped - lane.now.drops > kMostDrops || load(shared.freed) != lane.freed.read;
    if (damaged_) return;
    lane.end = written;
    if (dropped != lane.now.drops) note_drops(lane, dropped, sink, now);
  }
}

void RingReader::note_drops(Lane& lane, std::uint64_t total, RecordSink& sink, Instant now) {
  std::vector<std::uint64_t> marks;
  for (auto& scale : file_->lane(lane.index).marks) {
    for (std::uint64_t& mark : scale) marks.push_back(load(mark));
  }
  for (const Drops& drops : date_drops(marks, lane.now.drops, total, to_time(now))) {
    sink.drop(drops.time, drops.records);
  }
  lane.now.drops = total;
}

const RingReader::Lane* RingReader::oldest_unread() const {
  if (damaged_) return nullptr;
  const Lane* oldest = nullptr;
  for (const Lane& lane : lanes_) {
    if (lane.now.read != lane.end && (oldest == nullptr || lane.time < oldest->time)) oldest = &lane;
  }
  return oldest;
}

std::size_t RingReader::read(RecordDecoder& decoder, RecordSink& sink, Instant now) {
  Lane& lane = lanes_[oldest_unread()->index + 1];
  const std::uint64_t unread = lane.end - lane.now.read;
  const std::uint64_t offset = lane.now.read % file_->shape().lane_bytes;
  const std::uint64_t rest_of_lap = file_->shape().lane_bytes - offset;
  const std::span<char> piece = decoder.room(std::min(unread, rest_of_lap));
  if (!file_->copy(lane.index, offset, piece)) {
    damaged_ = true;
    return 0;
  }

  const Decoded decoded = decoder.decode(piece, lane.now.read, sink, now);
  if (decoded.last_time != kNoTime) lane.time = decoded.last_time;
  std::uint64_t taken = decoded.bytes;
  if (decoded.lap_ends && rest_of_lap <= unread) {
    taken = rest_of_lap;
  } else if (taken == 0) {
    // Only the published position is known to be the start of a record.
    taken = unread;
    ++counters_.input_errors;
    sink.reject(lane.time == Time::min() ? to_time(now) : lane.time, 1);
    log::warning("lane {} of the ring holds a damaged record: skipping {} bytes", lane.index, unread);
  }
  lane.now.read += taken;
  return taken;
}

std::vector<LanePosition> RingReader::checkpoint() {
  std::vector<LanePosition> positions;
  positions.reserve(lanes_.size());
  for (Lane& lane : lanes_) positions.push_back(lane.saved = lane.now);
  return positions;
}

void RingReader::free() {
  if (!usable()) return;
  for (Lane& lane : lanes_) {
    if (lane.freed == lane.saved) continue;
    lane.freed = lane.saved;
    ring_lane& shared = file_->lane(lane.index);
    std::atomic_ref(shared.drops_freed).store(lane.freed.drops);
    std::atomic_ref(shared.freed).store(lane.freed.read);
  }
}

bool RingReader::needs_room() const {
  return std::any_of(lanes_.begin(), lanes_.end(), [&](const Lane& lane) {
    return lane.now.read - lane.freed.read > file_->shape().lane_bytes / 4;
  });
}

bool RingReader::all_freed() const {
  return std::all_of(lanes_.begin(), lanes_.end(),
                     [](const Lane& lane) { return lane.now == lane.freed && lane.now.read == lane.end; });
}

}  // namespace edgetop::agent
