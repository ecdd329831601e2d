#pragma once

#include <bit>

#include "agent/count/key_set.h"

namespace edgetop::agent {

// One key's counts on one domain.
struct Pair {
  KeySet::Ref key;
  std::uint32_t domain;
  Counts counts;  // no requests: a free slot
};

// Counts by domain for keys that span domains. The few referers and user agents are stored once, in
// a KeySet, and their many pairs here as numbers.
class PairSet {
 public:
  explicit PairSet(std::uint64_t seed) : seed_(seed) {}

  // Must precede any `more` calls of the two below.
  void reserve(std::size_t more) {
    if (5 * (size_ + more) > 4 * slots_.size()) grow(size_ + more);
  }

  void prefetch(KeySet::Ref key, std::uint32_t domain) const {
    const char* slot = reinterpret_cast<const char*>(&slots_[home(key, domain)]);
    edgetop::prefetch(slot);
    edgetop::prefetch(slot + 64);
    // Probes get long before it grows.
    if (8 * size_ > 5 * slots_.size()) edgetop::prefetch(slot + 128);
  }

  // Returns whether the pair is new.
  bool add(KeySet::Ref key, std::uint32_t domain, const Counts& counts) {
    for (std::size_t at = home(key, domain);; at = (at + 1) & (slots_.size() - 1)) {
      Pair& slot = slots_[at];
      if (slot.counts.requests == 0) {
        slot = {key, domain, counts};
        ++size_;
        return true;
      }
      if (slot.key == key && slot.domain == domain) {
        slot.counts += counts;
        return false;
      }
    }
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const Pair& slot : slots_) {
      if (slot.counts.requests != 0) visit(slot);
    }
  }

  // Places stay as they are until it grows.
  std::uint32_t place_of(const Pair& pair) const {
    return static_cast<std::uint32_t>(&pair - slots_.begin());
  }
  const Pair& operator[](std::uint32_t place) const { return slots_[place]; }

  std::size_t size() const { return size_; }
  std::size_t memory() const { return slots_.bytes(); }
  std::size_t growth() const { return 2 * slots_.bytes(); }

 private:
  std::size_t home(KeySet::Ref key, std::uint32_t domain) const {
    std::uint64_t mixed = ((std::uint64_t{key} << 32 | domain) ^ seed_) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9;
    return mixed >> shift_;
  }

  void grow(std::size_t pairs) {
    const ZeroedArray<Pair> old = std::move(slots_);
    slots_ = ZeroedArray<Pair>(std::bit_ceil(pairs + pairs / 4 + 2));
    shift_ = 64 - static_cast<unsigned>(std::countr_zero(slots_.size()));
    size_ = 0;
    for (const Pair& pair : old) {
      if (pair.counts.requests != 0) add(pair.key, pair.domain, pair.counts);
    }
  }

  std::uint64_t seed_;
  ZeroedArray<Pair> slots_;
  unsigned shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace edgetop::agent
