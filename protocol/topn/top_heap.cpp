#include "protocol/topn/top_heap.h"

#include <algorithm>

namespace edgetop {
namespace {

constexpr auto kByRank = [](const Entry& a, const Entry& b) { return ranks_before(a, b); };

}  // namespace

void TopHeap::consider(std::string_view key, Count value) {
  if (!ranks_before(value, key, floor_.value, floor_.key)) return;
  if (ranks_before(value, key, stretch_.from.value, stretch_.from.key)) return;
  const bool full = heap_.size() >= stretch_.limit;
  if (value <= stretch_.above ||
      (full && (heap_.empty() || ranks_before(heap_[0].value, heap_[0].key, value, key)))) {
    floor_.key = key;
    floor_.value = value;
    return;
  }
  Entry entry;
  if (full) {
    entry = std::move(floor_);  // for its buffer
    evict();
  }
  entry.key = key;
  entry.value = value;
  bytes_ += entry_bytes(key);
  heap_.push_back(std::move(entry));
  std::push_heap(heap_.begin(), heap_.end(), kByRank);
  while (bytes_ > max_bytes_ && heap_.size() > 1) evict();
}

void TopHeap::evict() {
  std::pop_heap(heap_.begin(), heap_.end(), kByRank);
  floor_ = std::move(heap_.back());
  heap_.pop_back();
  bytes_ -= entry_bytes(floor_.key);
}

void TopHeap::leave_out(const Entry& floor) {
  while (!heap_.empty() && !ranks_before(heap_[0], floor)) evict();
  if (ranks_before(floor, floor_)) floor_ = floor;
}

Summary TopHeap::take() && {
  std::sort(heap_.begin(), heap_.end(), kByRank);
  Summary summary{.floor = std::move(floor_)};
  summary.keys.reserve(heap_.size(), bytes_ - heap_.size() * sizeof(Entry));
  summary.values.reserve(heap_.size());
  for (const Entry& entry : heap_) summary.add(entry.key, entry.value);
  return summary;
}

}  // namespace edgetop
