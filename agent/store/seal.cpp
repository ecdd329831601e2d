#include "agent/store/seal.h"

#include "agent/count/grouping.h"
#include "agent/count/sort_keys.h"

namespace edgetop::agent {
namespace {

struct Sealing {
  const Pane& pane;
  const PaneScopes scopes;
  SegmentWriter& writer;

  void end_domain(std::uint32_t domain, const Counts& total) const {
    writer.end_scope(Level::domain, pane.domains()[domain], scopes.users[scopes.user_of[domain]], total);
  }
};

void seal_urls(const KeySet& keys, const Sealing& to) {
  const Groups<SortedKey> by_domain(to.pane.domains().size(), [&](auto put) {
    keys.for_each([&](KeySet::Ref ref, const Key& key) { put(key.domain, SortedKey{0, ref}); });
  });
  std::vector<Counts> user_totals(to.scopes.users.size());
  Counts grand_total;
  std::string url;
  for (const std::uint32_t domain : to.scopes.domains) {
    if (by_domain[domain].empty()) continue;
    sort_keys(by_domain[domain], keys);
    url = url_prefix(to.pane.domains()[domain]);
    const std::size_t prefix = url.size();
    Counts total;
    for (const SortedKey& item : by_domain[domain]) {
      const Key& key = keys[item.ref];
      url.erase(prefix) += key.text();
      to.writer.add(url, key.counts);
      total += key.counts;
    }
    to.end_domain(domain, total);
    user_totals[to.scopes.user_of[domain]] += total;
    grand_total += total;
  }
  for (std::size_t user = 0; user < user_totals.size(); ++user) {
    if (user_totals[user].requests > 0)
      to.writer.end_scope(Level::user, to.scopes.users[user], {}, user_totals[user]);
  }
  to.writer.end_scope(Level::global, {}, {}, grand_total);
}

// With its domain at hand, so that dealing it out needs no look at the Pair.
struct PairRef {
  std::uint32_t place;
  std::uint32_t domain;
};

// Pairs in the order of their keys; those of one key are summed. Returns the total.
Counts write_pairs(std::span<const PairRef> refs, const Pane::Tally& tally, SegmentWriter& writer) {
  constexpr std::size_t kAhead = 8;
  const auto pair = [&](std::size_t i) -> const Pair& { return tally.pairs[refs[i].place]; };
  Counts total;
  Counts sum;
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (i + 2 * kAhead < refs.size()) prefetch(&pair(i + 2 * kAhead));
    if (i + kAhead < refs.size()) {
      const char* key = reinterpret_cast<const char*>(&tally.keys[pair(i + kAhead).key]);
      prefetch(key);
      prefetch(key + 64);
    }
    sum += pair(i).counts;
    if (i + 1 < refs.size() && pair(i + 1).key == pair(i).key) continue;
    writer.add(tally.keys[pair(i).key].text(), sum);
    total += std::exchange(sum, {});
  }
  return total;
}

// The text of each key is sorted once. Its pairs then only need to be dealt out, in that order.
void seal_shared(const Pane::Tally& tally, const Sealing& to) {
  const KeySet& keys = tally.keys;
  ZeroedArray<SortedKey> sorted(keys.size());
  std::size_t count = 0;
  keys.for_each([&](KeySet::Ref ref, const Key&) { sorted[count++].ref = ref; });
  sort_keys(sorted, keys);
  for (std::uint32_t rank = 0; rank < sorted.size(); ++rank) keys[sorted[rank].ref].number = rank;

  const Groups<PairRef> by_key(keys.size(), [&](auto put) {
    tally.pairs.for_each([&](const Pair& pair) {
      put(keys[pair.key].number, PairRef{tally.pairs.place_of(pair), pair.domain});
    });
  });
  const auto deal = [&](std::size_t groups, auto group_of) {
    return Groups<PairRef>(groups, [&](auto put) {
      for (const PairRef& pair : by_key.all()) put(group_of(pair.domain), pair);
    });
  };
  {
    const auto by_domain = deal(to.pane.domains().size(), [](std::uint32_t domain) { return domain; });
    for (const std::uint32_t domain : to.scopes.domains) {
      if (!by_domain[domain].empty()) to.end_domain(domain, write_pairs(by_domain[domain], tally, to.writer));
    }
  }
  const auto by_user =
      deal(to.scopes.users.size(), [&](std::uint32_t domain) { return to.scopes.user_of[domain]; });
  for (std::size_t user = 0; user < to.scopes.users.size(); ++user) {
    if (by_user[user].empty()) continue;
    to.writer.end_scope(Level::user, to.scopes.users[user], {}, write_pairs(by_user[user], tally, to.writer));
  }
  Counts total;
  for (const SortedKey& item : sorted) {
    to.writer.add(keys[item.ref].text(), keys[item.ref].counts);
    total += keys[item.ref].counts;
  }
  to.writer.end_scope(Level::global, {}, {}, total);
}

}  // namespace

void seal(const Pane& pane, const Owners& owners, SegmentWriter& writer) {
  const Sealing to{pane, PaneScopes(pane, owners), writer};
  for (const Pane::Tally& tally : pane.tallies()) {
    writer.begin_table(tally.shape);
    if (tally.shape.starts_with_url) {
      seal_urls(tally.keys, to);
    } else {
      seal_shared(tally, to);
    }
    writer.end_table();
  }
}

}  // namespace edgetop::agent
