#pragma once

#include <span>

#include "protocol/topn/entry.h"

namespace edgetop {

// The different keys of one board, numbered in the order of first sight. A large fleet sends billions an
// hour, so they are looked up many at a time, which lets the cache misses overlap.
class SeenKeys {
 public:
  using Number = std::uint32_t;
  static constexpr Number kUnseen = ~Number{0};

  // Their numbers. A new key gets the next one, or kUnseen without `add`.
  std::vector<Number> number(std::span<const std::string_view> keys, bool add);

  std::size_t size() const { return starts_.size(); }
  // Valid until a key is added.
  std::string_view operator[](std::size_t number) const { return text_at(starts_[number]); }

 private:
  struct Slot {
    std::uint32_t tag = 0;    // of the hash; 0 if free
    std::uint32_t start = 0;  // in words_
  };

  std::string_view text_at(std::size_t start) const {
    return {reinterpret_cast<const char*>(&words_[start] + 2), words_[start + 1]};
  }
  void reserve(std::size_t keys);
  Slot& slot_from(std::size_t at, std::uint32_t tag);
  Number number_one(std::string_view key, std::uint32_t tag, bool add);

  std::vector<Slot> slots_;
  std::vector<std::uint32_t> words_;  // for each key its number, its size and its bytes
  std::vector<std::uint32_t> starts_;
};

}  // namespace edgetop
