#include "agent/count/key_set.h"

#include <algorithm>
#include <bit>

#include "protocol/text/error.h"

namespace edgetop::agent {

void KeySet::add_block(std::size_t words) {
  if (blocks_.size() == std::size_t{1} << (32 - kPlaceBits)) {
    throw Error("one table has outgrown 30 GiB of keys; set a lower limit on memory");
  }
  // At most a quarter more each time, so that little of what counts against the budget lies unused.
  const std::size_t size = std::clamp(std::bit_ceil(arena_words_ / 8), std::size_t{32}, kMaxBlockWords);
  blocks_.push_back({ZeroedArray<std::uint64_t>(std::max(size, words))});
  arena_words_ += blocks_.back().words.size();
}

void KeySet::grow(std::size_t keys) {
  ZeroedArray<Slot> slots(std::bit_ceil(keys + keys / 3 + 2));
  shift_ = 32 - static_cast<unsigned>(std::countr_zero(slots.size()));
  for (const Slot& slot : slots_) {
    if (slot.tag == 0) continue;
    std::size_t at = slot.tag >> shift_;
    while (slots[at].tag != 0) at = (at + 1) & (slots.size() - 1);
    slots[at] = slot;
  }
  slots_ = std::move(slots);
}

}  // namespace edgetop::agent
