#include "agent/count/sort_keys.h"

#include <endian.h>

#include <algorithm>

namespace edgetop::agent {
namespace {

// Keys lie in whole words whose unused bytes are zero, so the last word of one can be read whole.
std::uint64_t digits_at(const Key& key, std::size_t depth) {
  if (depth >= key.size) return 0;
  std::uint64_t word = 0;
  std::memcpy(&word, key.text().data() + depth, sizeof word);
  return be64toh(word);
}

}  // namespace

void sort_keys(std::span<SortedKey> items, const KeySet& keys) {
  struct Unsorted {
    std::span<SortedKey> items;
    std::size_t depth;  // they agree on this many bytes, counting zeros past a key's end
  };
  constexpr std::size_t kFew = 4;
  std::vector<Unsorted> work{{items, 0}};
  while (!work.empty()) {
    const auto [group, depth] = work.back();
    work.pop_back();
    bool ended = true;
    bool alike = true;
    for (SortedKey& item : group) {
      const Key& key = keys[item.ref];
      item.digits = digits_at(key, depth);
      ended = ended && depth >= key.size;
      alike = alike && item.digits == group[0].digits;
    }
    const auto by_text = [&](const SortedKey& a, const SortedKey& b) {
      return keys[a.ref].text() < keys[b.ref].text();
    };
    if (ended) {
      std::sort(group.begin(), group.end(), by_text);
      continue;
    }
    if (!alike) {
      std::sort(group.begin(), group.end(),
                [](const SortedKey& a, const SortedKey& b) { return a.digits < b.digits; });
    }
    for (auto first = group.begin(); first != group.end();) {
      const auto last = std::find_if(first, group.end(),
                                     [&](const SortedKey& item) { return item.digits != first->digits; });
      if (static_cast<std::size_t>(last - first) > kFew) {
        work.push_back({{first, last}, depth + sizeof(std::uint64_t)});
      } else if (last - first > 1) {
        std::sort(first, last, by_text);
      }
      first = last;
    }
  }
}

}  // namespace edgetop::agent
