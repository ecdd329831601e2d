#include "agent/count/pane.h"

#include "agent/count/key_sums.h"

namespace edgetop::agent {
namespace {

constexpr std::uint32_t kUnnumbered = ~std::uint32_t{0};
// Generous sizes in a segment, beyond the text.
constexpr std::size_t kSealedEntryBytes = 16;
constexpr std::size_t kSealedScopeBytes = 64;
// What sealing takes for each, while it sorts one table.
constexpr std::size_t kSortUrlBytes = 16;
constexpr std::size_t kSortKeyBytes = 32 + KeySums::kBytesPerKey;
constexpr std::size_t kSortDomainBytes = 64;

}  // namespace

Pane::Pane(const KeyedBatch& like) {
  tallies_.reserve(like.shapes().size());
  for (const TableShape& shape : like.shapes())
    tallies_.push_back({.shape = shape, .rows = DomainRows(like.seed())});
}

std::uint32_t Pane::number_domain(const KeyedBatch& batch, std::size_t record) {
  const std::uint64_t hash = batch.domains().hashes[record];
  const Key& key =
      domains_[domains_.find_or_add(domains_.likely_slot(hash), hash, batch.domains().keys[record])];
  if (key.number == domain_names_.size()) {
    domain_names_.push_back(key.text());
    sealed_bytes_ += tallies_.size() * (2 * std::size_t{key.size} + kSealedScopeBytes);
    for (Tally& tally : tallies_) {
      if (!tally.shape.starts_with_url) tally.rows.add_domain();
    }
  }
  return key.number;
}

// Each step runs over the whole batch, so that the next finds its memory already fetched. The loops
// that prefetch do nothing else: a processor overlaps the misses of only a few hundred instructions.
void Pane::add(const KeyedBatch& batch, Shard shard) {
  KeyedBatch::PerRecord<std::uint32_t> domains;
  KeyedBatch::PerRecord<std::uint32_t> chosen;
  KeyedBatch::PerRecord<std::uint32_t> slots;
  domains.fill(kUnnumbered);
  domains_.reserve(batch.size());

  for (std::size_t table = 0; table < tallies_.size(); ++table) {
    const KeyedBatch::Column& column = batch.column(table);
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < batch.size(); ++i) {
      chosen[count] = i;
      count += static_cast<int>(!column.keys[i].empty()) & static_cast<int>(shard.holds(column.hashes[i]));
    }
    const std::span<const std::uint32_t> records(chosen.data(), count);
    Tally& tally = tallies_[table];
    KeySet& keys = tally.keys;

    keys.reserve(count);
    for (const std::uint32_t i : records) keys.prefetch_slot(column.hashes[i]);
    for (const std::uint32_t i : records) {
      if (domains[i] == kUnnumbered) domains[i] = number_domain(batch, i);
    }
    for (const std::uint32_t i : records) slots[i] = keys.likely_slot(column.hashes[i]);
    if (keys.size() > 0) {
      for (const std::uint32_t i : records) keys.prefetch_key(slots[i], column.keys[i].size());
    }

    if (tally.shape.starts_with_url) {
      for (const std::uint32_t i : records) {
        Key& key = keys[keys.find_or_add(slots[i], column.hashes[i], column.keys[i], domains[i])];
        sealed_bytes_ += key.counts.requests == 0 ? key.size + kSealedEntryBytes : 0;
        key.counts += {1, batch.bytes(i)};
      }
      continue;
    }
    for (const std::uint32_t i : records) tally.rows.prefetch(domains[i]);
    for (const std::uint32_t i : records) {
      const KeySet::Ref ref = keys.find_or_add(slots[i], column.hashes[i], column.keys[i]);
      Key& key = keys[ref];
      const std::size_t entry_bytes = key.size + kSealedEntryBytes;
      if (key.counts.requests == 0) {
        tally.refs.push_back(ref);
        tally.longest_entry = std::max(tally.longest_entry, entry_bytes);
        sealed_bytes_ += entry_bytes;
      }
      key.counts += {1, batch.bytes(i)};
      tally.entry_bytes_added += entry_bytes;
      tally.rows.add(domains[i], {key.number, 1, batch.bytes(i)});
    }
  }
}

std::size_t Pane::sealed_bytes() const {
  std::size_t bytes = sealed_bytes_;
  // A cell is written for its domain, and for its user.
  for (const Tally& tally : tallies_)
    bytes += 2 * std::min(tally.entry_bytes_added, tally.rows.capacity() * tally.longest_entry);
  return bytes;
}

std::size_t Pane::memory() const {
  std::size_t held = sizeof(Pane) + tallies_.size() * sizeof(Tally) + domains_.memory() +
                     domain_names_.capacity() * sizeof(std::string_view) + domains_.size() * kSortDomainBytes;
  // Tables grow, and are sorted, one at a time.
  std::size_t passing = domains_.growth();
  for (const Tally& tally : tallies_) {
    held += tally.keys.memory() + tally.refs.capacity() * sizeof(KeySet::Ref) + tally.rows.memory();
    passing = std::max({passing, tally.keys.growth(), tally.rows.growth(),
                        tally.keys.size() * (tally.shape.starts_with_url ? kSortUrlBytes : kSortKeyBytes)});
  }
  return held + passing;
}

}  // namespace edgetop::agent
