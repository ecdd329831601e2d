#include "protocol/topn/seen_keys.h"

#include <xxhash.h>

#include <bit>
#include <random>
#include <stdexcept>
#include <utility>

#include "protocol/topn/prefetch.h"

namespace edgetop {
namespace {

std::uint32_t tag_of(std::string_view key) {
  // Clients choose the keys, and must not be able to make them collide.
  static const std::uint64_t seed = std::random_device()();
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(key.data(), key.size(), seed)) | 1U << 31;
}

}  // namespace

KeyNumbers SeenKeys::number(std::span<const Entry> entries) {
  constexpr std::size_t kAhead = 8;
  reserve(size() + entries.size());
  KeyNumbers numbers(entries.size());  // tags, until their turn
  for (std::size_t i = 0; i < entries.size() + 2 * kAhead; ++i) {
    if (i < entries.size()) {
      numbers[i] = tag_of(entries[i].key);
      prefetch(&slots_[numbers[i] & (slots_.size() - 1)]);
    }
    if (const std::size_t next = i - kAhead; next < entries.size()) {
      if (const Slot& slot = slot_from(numbers[next], numbers[next]); slot.tag != 0) {
        const std::size_t last = std::min(slot.start + 2 + entries[next].key.size() / 4, words_.size() - 1);
        prefetch(&words_[slot.start]);
        prefetch(&words_[(slot.start + last) / 2]);
        prefetch(&words_[last]);
      }
    }
    if (const std::size_t now = i - 2 * kAhead; now < entries.size())
      numbers[now] = number_one(entries[now].key, numbers[now]);
  }
  return numbers;
}

void SeenKeys::reserve(std::size_t keys) {
  if (2 * keys < slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * keys + 1)))) {
    if (slot.tag != 0) slot_from(slot.tag, 0) = slot;
  }
}

// The first that is free or has this tag.
SeenKeys::Slot& SeenKeys::slot_from(std::size_t at, std::uint32_t tag) {
  for (;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.tag == tag || slot.tag == 0) return slot;
  }
}

std::uint32_t SeenKeys::number_one(std::string_view key, std::uint32_t tag) {
  Slot* slot = &slot_from(tag, tag);
  for (; slot->tag != 0; slot = &slot_from(static_cast<std::size_t>(slot - slots_.data()) + 1, tag)) {
    if (text_at(slot->start) == key) return words_[slot->start];
  }
  if (words_.size() >= UINT32_MAX) throw std::length_error("a board has outgrown 16 GiB of keys");
  *slot = {tag, static_cast<std::uint32_t>(words_.size())};
  words_.resize(words_.size() + 2 + (key.size() + 3) / 4);
  words_[slot->start] = static_cast<std::uint32_t>(size());
  words_[slot->start + 1] = static_cast<std::uint32_t>(key.size());
  key.copy(reinterpret_cast<char*>(&words_[slot->start] + 2), key.size());
  starts_.push_back(slot->start);
  return words_[slot->start];
}

}  // namespace edgetop
