#include "protocol/topn/top_heap.h"

#include <algorithm>

namespace edgetop {

void TopHeap::consider(std::string_view key, Count value) {
  if (!ranks_before(value, key, floor_.value, floor_.key)) return;
  if (ranks_before(value, key, stretch_.from.value, stretch_.from.key)) return;
  const bool full = heap_.size() >= stretch_.limit;
  if (value <= stretch_.above || (full && (heap_.empty() || last_ranks_before(value, key)))) {
    floor_.key = key;
    floor_.value = value;
    return;
  }
  if (full) evict();
  if (free_places_.empty()) {
    free_places_.push_back(keys_.size());
    keys_.emplace_back();
  }
  heap_.push_back({value, free_places_.back()});
  free_places_.pop_back();
  keys_[heap_.back().place] = key;
  bytes_ += entry_bytes(key);
  std::push_heap(heap_.begin(), heap_.end(), by_rank());
  while (bytes_ > max_bytes_ && heap_.size() > 1) evict();
}

void TopHeap::evict() {
  constexpr std::size_t kLongestReused = 256;
  std::pop_heap(heap_.begin(), heap_.end(), by_rank());
  const Item last = heap_.back();
  heap_.pop_back();
  floor_.value = last.value;
  floor_.key.swap(keys_[last.place]);
  free_places_.push_back(last.place);
  bytes_ -= entry_bytes(floor_.key);
  // Buffers are used again, but not those that could make short keys take the memory of long ones.
  if (keys_[last.place].capacity() > kLongestReused) std::string().swap(keys_[last.place]);
}

void TopHeap::leave_out(const Entry& floor) {
  while (!heap_.empty() && !last_ranks_before(floor.value, floor.key)) evict();
  if (ranks_before(floor, floor_)) floor_ = floor;
}

Summary TopHeap::take() && {
  std::sort(heap_.begin(), heap_.end(), by_rank());
  Summary summary{.floor = std::move(floor_)};
  summary.keys.reserve(heap_.size(), bytes_ - heap_.size() * sizeof(Entry));
  summary.values.reserve(heap_.size());
  for (const Item& item : heap_) summary.add(keys_[item.place], item.value);
  return summary;
}

}  // namespace edgetop
