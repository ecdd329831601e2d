#include "cli/report/shared_counts.h"

#include <bit>

#include "cli/report/parallel.h"

namespace edgetop::cli {
namespace {

constexpr std::size_t kMostParts = 32;

}  // namespace

SharedCounts::SharedCounts(const Plan& plan, const agent::KeyedBatch& like, std::size_t threads,
                           std::uint64_t memory)
    : threads_(threads),
      parts_(threads == 1 ? 1 : std::min(2 * threads, kMostParts)),
      // While a thread spills one pane, the others fill its successor. An eighth is for buffers.
      part_memory_((memory - memory / 8) / (parts_.size() + threads - 1)),
      spill_(plan.owners) {
  for (Part& part : parts_) part.pane.emplace(like);
}

void SharedCounts::add(const agent::KeyedBatch& batch) {
  const auto count = static_cast<std::uint32_t>(parts_.size());
  std::uint64_t waiting = (std::uint64_t{1} << count) - 1;
  // It waits for a part only if a whole round found all that are left in use.
  for (bool patient = false; waiting != 0;) {
    const std::uint64_t before = waiting;
    for (std::uint64_t left = before; left != 0; left &= left - 1) {
      const auto index = static_cast<std::uint32_t>(std::countr_zero(left));
      Part& part = parts_[index];
      std::unique_lock lock(part.mutex, std::try_to_lock);
      if (!lock && !std::exchange(patient, false)) continue;
      if (!lock) lock.lock();
      waiting &= ~(std::uint64_t{1} << index);
      part.pane->add(batch, {index, count});
      if (part.pane->memory() < part_memory_) continue;
      const agent::Pane full = std::move(*part.pane);
      part.pane.emplace(batch);
      lock.unlock();
      spill_.add(full);
    }
    patient = waiting == before;
  }
}

void SharedCounts::finish() {
  if (spill_.sources().empty()) return;
  in_parallel(threads_, parts_.size(), [&](std::size_t index) {
    spill_.add(*parts_[index].pane);
    parts_[index].pane.reset();
  });
}

Rankings SharedCounts::rank(const RankingTask& task) const {
  if (!parts_.front().pane) return rank_segments(spill_.sources(), task);
  std::vector<const agent::Pane*> panes;
  panes.reserve(parts_.size());
  for (const Part& part : parts_) panes.push_back(&*part.pane);
  return rank_panes(panes, task);
}

}  // namespace edgetop::cli
