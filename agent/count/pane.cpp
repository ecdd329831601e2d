#include "agent/count/pane.h"

namespace edgetop::agent {
namespace {

constexpr std::uint32_t kUnnumbered = ~std::uint32_t{0};
// Generous sizes in a segment, beyond the text.
constexpr std::size_t kSealedEntryBytes = 16;
constexpr std::size_t kSealedScopeBytes = 64;
// What sealing takes for each, while it sorts one table.
constexpr std::size_t kSortKeyBytes = 24;
constexpr std::size_t kSortPairBytes = 24;
constexpr std::size_t kSortDomainBytes = 64;

}  // namespace

Pane::Pane(const KeyedBatch& like) {
  tallies_.reserve(like.shapes().size());
  for (const TableShape& shape : like.shapes()) tallies_.push_back({shape, KeySet(), PairSet(like.seed())});
}

std::uint32_t Pane::number_domain(const KeyedBatch& batch, std::size_t record) {
  Key& key = domains_[domains_.find_or_add(batch.domains().hashes[record], batch.domains().keys[record])];
  if (domain_names_.size() < domains_.size()) {
    key.number = static_cast<std::uint32_t>(domain_names_.size());
    domain_names_.push_back(key.text());
    sealed_bytes_ += tallies_.size() * (2 * std::size_t{key.size} + kSealedScopeBytes);
  }
  return key.number;
}

// Each step runs over the whole batch, so that the next finds its memory already fetched.
void Pane::add(const KeyedBatch& batch, Shard shard) {
  KeyedBatch::PerRecord<std::uint32_t> domain;
  KeyedBatch::PerRecord<std::uint32_t> chosen;
  KeyedBatch::PerRecord<KeySet::Ref> refs;
  domain.fill(kUnnumbered);
  domains_.reserve(batch.size());

  for (std::size_t table = 0; table < tallies_.size(); ++table) {
    const KeyedBatch::Column& column = batch.column(table);
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < batch.size(); ++i) {
      chosen[count] = i;
      count += static_cast<int>(!column.keys[i].empty()) & static_cast<int>(shard.holds(column.hashes[i]));
    }
    const std::span<const std::uint32_t> records(chosen.data(), count);
    auto& [shape, keys, pairs] = tallies_[table];

    keys.reserve(count);
    for (const std::uint32_t i : records) {
      keys.prefetch_slot(column.hashes[i]);
      if (domain[i] == kUnnumbered) domain[i] = number_domain(batch, i);
    }
    for (const std::uint32_t i : records) keys.prefetch_key(column.hashes[i], column.keys[i].size());

    if (shape.starts_with_url) {
      for (const std::uint32_t i : records) {
        Key& key = keys[keys.find_or_add(column.hashes[i], column.keys[i], domain[i])];
        sealed_bytes_ += key.counts.requests == 0 ? key.size + kSealedEntryBytes : 0;
        key.counts += {1, batch.bytes(i)};
      }
      continue;
    }
    pairs.reserve(count);
    for (const std::uint32_t i : records) {
      refs[i] = keys.find_or_add(column.hashes[i], column.keys[i]);
      keys[refs[i]].counts += {1, batch.bytes(i)};
      pairs.prefetch(refs[i], domain[i]);
    }
    for (const std::uint32_t i : records) {
      const bool is_new = pairs.add(refs[i], domain[i], {1, batch.bytes(i)});
      sealed_bytes_ += is_new ? 3 * (column.keys[i].size() + kSealedEntryBytes) : 0;  // once at each level
    }
  }
}

std::size_t Pane::memory() const {
  std::size_t held = sizeof(Pane) + tallies_.size() * sizeof(Tally) + domains_.memory() +
                     domain_names_.capacity() * sizeof(std::string_view) + domains_.size() * kSortDomainBytes;
  // Tables grow, and are sorted, one at a time.
  std::size_t passing = domains_.growth();
  for (const Tally& tally : tallies_) {
    held += tally.keys.memory() + tally.pairs.memory();
    passing = std::max({passing, tally.keys.growth(), tally.pairs.growth(),
                        tally.keys.size() * kSortKeyBytes + tally.pairs.size() * kSortPairBytes});
  }
  return held + passing;
}

}  // namespace edgetop::agent
