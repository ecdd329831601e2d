#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "protocol/topn/entry.h"

namespace edgetop {

using PlainCounts = std::map<std::string, Count>;

// The obvious top: sort everything.
inline std::vector<Entry> plain_top(const PlainCounts& counts, std::size_t limit = ~std::size_t{0}) {
  std::vector<Entry> entries;
  for (const auto& [key, value] : counts) {
    if (value > 0) entries.push_back({key, value});
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.value > b.value; });
  entries.resize(std::min(limit, entries.size()));
  return entries;
}

// Checks every claim of a Ranking.
inline testing::AssertionResult holds(const Ranking& ranking, const PlainCounts& truth) {
  std::set<std::string> listed;
  for (const Row& row : ranking.rows) {
    const Count value = truth.contains(row.key) ? truth.at(row.key) : 0;
    if (row.value > value || value > row.upper || !listed.insert(row.key).second) {
      return testing::AssertionFailure()
             << row.key << " is " << value << ", not " << row.value << " to " << row.upper;
    }
  }
  Count total = 0;
  for (const auto& [key, value] : truth) {
    total += value;
    if (!listed.contains(key) && value > ranking.unlisted_upper) {
      return testing::AssertionFailure()
             << "unlisted " << key << " is " << value << " > " << ranking.unlisted_upper;
    }
  }
  if (total != ranking.total)
    return testing::AssertionFailure() << "total " << ranking.total << ", not " << total;
  const std::vector<Entry> top = plain_top(truth, ranking.proved);
  for (std::size_t i = 0; i < ranking.proved; ++i) {
    if (ranking.rows.at(i) != Row{top.at(i).key, top[i].value, top[i].value}) {
      return testing::AssertionFailure()
             << "proved row " << i << " is " << ranking.rows[i].key << ", not " << top[i].key;
    }
  }
  return testing::AssertionSuccess();
}

inline std::vector<Entry> entries_of(const Summary& summary) {
  std::vector<Entry> entries(summary.keys.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    entries[i] = {std::string(summary.keys[i]), summary.values.at(i)};
  return entries;
}

}  // namespace edgetop
