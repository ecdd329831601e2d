#include "agent/store/tree_union.h"

namespace edgetop::agent {
namespace {

// Keys are compared by words. A code has the word's place, counted down, then its bytes, then their number.
constexpr std::size_t kWordBytes = 4;
constexpr unsigned kPlaceShift = 40;
constexpr std::uint64_t kFirstPlace = (1 << 24) - 1;
constexpr std::uint64_t kSameKey = 0;
constexpr std::uint64_t kNoKey = ~std::uint64_t{0};

// Against a key that is not greater, and that has the first `shared` bytes in common with it.
std::uint64_t code_of(std::string_view key, std::size_t shared) {
  if (shared == key.size()) return kSameKey;
  const std::size_t start = shared - shared % kWordBytes;
  const std::size_t size = std::min(kWordBytes, key.size() - start);
  std::uint32_t word = 0;
  if (size == kWordBytes) {
    std::memcpy(&word, &key[start], kWordBytes);  // a single load
  } else {
    std::memcpy(&word, &key[start], size);
  }
  return (kFirstPlace - start / kWordBytes) << kPlaceShift | std::uint64_t{be32toh(word)} << 8 | size;
}

std::size_t word_start(std::uint64_t code) {
  return code == kSameKey ? 0 : (kFirstPlace - (code >> kPlaceShift)) * kWordBytes;
}

}  // namespace

TreeUnion::TreeUnion(std::span<TreeCursor> cursors) : cursors_(cursors), losers_(cursors.size()) {
  std::vector<Player> winners(2 * cursors.size());
  for (std::size_t tree = 0; tree < cursors.size(); ++tree)
    winners[cursors.size() + tree] = {cursors[tree].valid() ? code_of(cursors[tree].key(), 0) : kNoKey, tree};
  for (std::size_t match = cursors.size(); match-- > 1;)
    play(winners[match] = winners[2 * match], losers_[match] = winners[2 * match + 1]);
  winner_ = cursors.empty() ? Player{kNoKey, 0} : winners[1];
}

// Swaps the two if need be.
inline void TreeUnion::play(Player& winner, Player& loser) const {
  if (winner.code == loser.code) {
    if (winner.code != kSameKey && winner.code != kNoKey) break_tie(winner, loser);
    return;
  }
  // A branch would be mispredicted every other time.
  const std::uint64_t mask = -static_cast<std::uint64_t>(loser.code < winner.code);
  const Player change{(winner.code ^ loser.code) & mask, (winner.tree ^ loser.tree) & mask};
  winner = {winner.code ^ change.code, winner.tree ^ change.tree};
  loser = {loser.code ^ change.code, loser.tree ^ change.tree};
}

inline void TreeUnion::break_tie(Player& winner, Player& loser) const {
  std::string_view first = cursors_[winner.tree].key();
  std::string_view second = cursors_[loser.tree].key();
  const std::size_t shared = common_prefix(first, second, word_start(winner.code));
  if (sorts_before(second, first, shared)) {
    std::swap(winner.tree, loser.tree);
    second = first;
  }
  loser.code = code_of(second, shared);
}

void TreeUnion::replace_winner() {
  TreeCursor& cursor = cursors_[winner_.tree];
  cursor.next();
  Player rising{kNoKey, winner_.tree};
  if (cursor.valid())
    rising.code = code_of(cursor.key(), common_prefix(key(), cursor.key(), cursor.shared()));
  for (std::size_t match = (cursors_.size() + rising.tree) / 2; match > 0; match /= 2)
    play(rising, losers_[match]);
  winner_ = rising;
}

bool TreeUnion::next() {
  if (winner_.code == kNoKey) return false;
  const std::size_t kept = word_start(winner_.code);
  key_.replace_from(kept, cursors_[winner_.tree].key().substr(kept));
  sum_ = {};
  holders_.clear();
  do {
    sum_ += cursors_[winner_.tree].counts();
    holders_.push_back(winner_.tree);
    replace_winner();
  } while (winner_.code == kSameKey);
  return true;
}

}  // namespace edgetop::agent
