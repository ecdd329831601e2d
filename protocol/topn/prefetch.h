#pragma once

#include <algorithm>
#include <cstddef>

namespace edgetop {

inline void prefetch(const void* address) {
  // Into the second cache. Of a burst of prefetches into the first, AMD's processors drop most.
  __builtin_prefetch(address, 0, 2);
  // g++ takes a function that only prefetches for one without effect, and drops the calls to it.
  asm volatile("");
}

// For a loop that is at item `at` of `size`. Calls fetch(item) for a few items at once, some way ahead:
// a processor overlaps the misses of only a few hundred instructions.
template <typename Fetch>
void fetch_ahead(std::size_t at, std::size_t size, Fetch&& fetch) {
  constexpr std::size_t kAtOnce = 16;
  if (at % kAtOnce != 0) return;
  for (std::size_t item = at == 0 ? 0 : at + kAtOnce; item < std::min(at + 2 * kAtOnce, size); ++item)
    fetch(item);
}

}  // namespace edgetop
