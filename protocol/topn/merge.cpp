#include "protocol/topn/merge.h"

#include <algorithm>
#include <bit>

namespace edgetop {
namespace {

// Holds any sum of Counts.
using Wide = unsigned __int128;

Count clamp_count(Wide sum) { return static_cast<Count>(std::min<Wide>(sum, ~Count{0})); }

// The most that a source can hold of a key that it has not sent.
Count most_unsent(const Entry& floor, std::string_view key) {
  return floor.value > 0 && key < floor.key ? floor.value - 1 : floor.value;
}

}  // namespace

// The floors of all sources together.
class Merge::Floors {
 public:
  explicit Floors(const std::vector<Source>& sources) {
    for (const Source& source : sources) {
      sum_ += source.floor.value;
      if (source.floor.value > 0) keys_.emplace_back(source.floor.key);
    }
    std::sort(keys_.begin(), keys_.end());
  }

  Wide sum() const { return sum_; }

  // How many floors have a key that is not greater. A key sorts before a floor's if its place is lower.
  std::size_t place_of(std::string_view key) const {
    return static_cast<std::size_t>(std::upper_bound(keys_.begin(), keys_.end(), key) - keys_.begin());
  }
  // The sum of most_unsent, for a key of that place.
  Wide most(std::size_t place) const { return sum_ - (keys_.size() - place); }

  // Whether a key that no source sent could rank before this one.
  bool may_hide_better(Count value, std::string_view key) const {
    const auto ties_lost =
        static_cast<Count>(keys_.end() - std::lower_bound(keys_.begin(), keys_.end(), key));
    return sum_ > value || sum_ - ties_lost >= value;
  }

 private:
  Wide sum_ = 0;
  std::vector<std::string_view> keys_;
};

Merge::Merge(std::size_t sources, std::size_t top_n) : top_n_(top_n), sources_(sources) {}

void Merge::add(std::size_t source, Summary summary) {
  Source& from = sources_.at(source);
  if (!from.reported) {
    from.total = summary.total;
    from.slack = summary.slack;
  }
  from.reported = true;
  from.floor = std::move(summary.floor);
  from.entries += summary.entries.size();
  std::erase_if(summary.entries, [](const Entry& entry) { return entry.value == 0; });
  const KeyNumbers keys = seen_.number(summary.entries);
  sums_.resize(seen_.size());
  for (std::size_t i = 0; i < keys.size(); ++i) learn(from, keys[i], summary.entries[i].value);
}

void Merge::add_values(std::size_t source, const KeyNumbers& keys, std::span<const Count> values) {
  if (!sources_.at(source).reported) return;
  has_values_ = true;
  for (std::size_t i = 0; i < std::min(keys.size(), values.size()); ++i)
    learn(sources_[source], keys[i], values[i]);
}

void Merge::learn(Source& source, std::size_t key, Count value) {
  if (source.knows(key)) return;
  if (key / 64 >= source.known.size()) source.known.resize(seen_.size() / 64 + 1);
  source.known[key / 64] |= std::uint64_t{1} << key % 64;
  sums_[key] = plus(sums_[key], value);
}

// All keys seen, with the best `sorted` in front and in rank order.
std::vector<Merge::Candidate> Merge::candidates(const Floors& floors, std::size_t sorted) const {
  std::vector<std::size_t> places(seen_.size());
  for (std::size_t key = 0; key < seen_.size(); ++key) places[key] = floors.place_of(seen_[key]);
  std::vector<Wide> answered(seen_.size());  // the part of the floors that the known values replace
  for (const Source& source : sources_) {
    if (source.floor.value == 0) continue;
    const std::size_t own_place = floors.place_of(source.floor.key);
    for (std::size_t word = 0; word < source.known.size(); ++word) {
      for (std::uint64_t bits = source.known[word]; bits != 0; bits &= bits - 1) {
        const std::size_t key = word * 64 + static_cast<std::size_t>(std::countr_zero(bits));
        answered[key] += source.floor.value - (places[key] < own_place ? 1 : 0);
      }
    }
  }
  std::vector<Candidate> all;
  all.reserve(seen_.size());
  for (std::uint32_t key = 0; key < seen_.size(); ++key) {
    all.push_back(
        {seen_[key], sums_[key], clamp_count(sums_[key] + floors.most(places[key]) - answered[key]), key});
  }
  const auto by_rank = [](const Candidate& a, const Candidate& b) { return ranks_before(a, b); };
  const auto middle = all.begin() + static_cast<std::ptrdiff_t>(std::min(sorted, all.size()));
  std::nth_element(all.begin(), middle, all.end(), by_rank);
  std::sort(all.begin(), middle, by_rank);
  return all;
}

std::vector<Question> Merge::questions() const {
  const Floors floors(sources_);
  if (floors.sum() == 0 || top_n_ == 0) return {};
  std::vector<Candidate> all = candidates(floors, top_n_);
  if (all.size() < top_n_) return ask_above(1);

  const Candidate bar = all[top_n_ - 1];
  const bool hidden = floors.may_hide_better(bar.value, bar.key);
  const std::span<const Candidate> leaders(all.data(), top_n_);
  const auto out_of_reach = [&](const Candidate& candidate) {
    return ranks_before(bar.value, bar.key, candidate.upper, candidate.key);
  };
  const auto reach = static_cast<std::size_t>(
      std::remove_if(all.begin() + static_cast<std::ptrdiff_t>(top_n_), all.end(), out_of_reach) -
      all.begin());

  // The leaders' values raise the bar, which makes every later round cheaper.
  if (!has_values_ && (hidden || reach > 2 * top_n_)) {
    if (std::vector<Question> round = ask_values(leaders); !round.empty()) return round;
  }
  return hidden ? ask_above(bar.value) : ask_values({all.data(), reach});
}

std::vector<Question> Merge::ask_values(std::span<const Candidate> candidates) const {
  std::vector<Candidate> wanted(candidates.begin(), candidates.end());
  std::sort(wanted.begin(), wanted.end(),
            [](const Candidate& a, const Candidate& b) { return a.key < b.key; });
  std::vector<Question> round;
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    const Entry& floor = sources_[source].floor;
    if (floor.value == 0) continue;
    KeyNumbers keys;
    for (const Candidate& candidate : wanted) {
      if (!sources_[source].knows(candidate.number) && most_unsent(floor, candidate.key) > 0) {
        keys.push_back(candidate.number);
      }
    }
    if (!keys.empty()) round.push_back({source, std::move(keys)});
  }
  return round;
}

// Shares thresholds out in proportion to the floors. Were they to add up to just under the bar, nearly
// every key seen could still reach it, and the round of values that follows would be the costly one.
std::vector<Question> Merge::ask_above(Count bar) const {
  const Count allowance = bar - 1 - (bar - 1) / 4;
  Wide floors = 0;
  std::vector<std::size_t> order;
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    floors += sources_[source].floor.value;
    if (sources_[source].floor.value > 0) order.push_back(source);
  }
  if (floors == 0) return {};
  const auto share = [&](std::size_t source) {
    return static_cast<Count>(Wide{allowance} * sources_[source].floor.value / floors);
  };
  Count spare = allowance;
  for (const std::size_t source : order) spare -= share(source);

  // What rounding left over goes to the busiest sources, where it saves the most.
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return sources_[a].total > sources_[b].total; });
  std::vector<Question> round;
  for (const std::size_t source : order) {
    Count threshold = share(source);
    if (spare > 0) {
      --spare;
      ++threshold;
    }
    const Source& from = sources_[source];
    const std::size_t limit = std::max<std::size_t>(4096, 4 * from.entries);
    if (from.floor.value > threshold) round.push_back({source, Stretch{limit, threshold, from.floor}});
  }
  return round;
}

Ranking Merge::ranking(std::size_t rows) const {
  Ranking ranking;
  Count slack = 0;
  for (const Source& source : sources_) {
    ranking.total = plus(ranking.total, source.total);
    slack = plus(slack, source.slack);
  }
  const Floors floors(sources_);
  const std::vector<Candidate> all = candidates(floors, rows);
  rows = std::min(rows, all.size());

  // From the back, so that `rival` is the best that any later key could be.
  Count unlisted = clamp_count(floors.sum());
  const Candidate* rival = nullptr;
  ranking.proved = slack == 0 ? rows : 0;
  for (std::size_t i = all.size(); i-- > 0;) {
    const Candidate& it = all[i];
    if (i >= rows) {
      unlisted = std::max(unlisted, it.upper);
    } else if (it.upper != it.value || floors.may_hide_better(it.value, it.key) ||
               (rival != nullptr && ranks_before(rival->upper, rival->key, it.value, it.key))) {
      ranking.proved = std::min(ranking.proved, i);
    }
    if (rival == nullptr || ranks_before(it.upper, it.key, rival->upper, rival->key)) rival = &it;
  }
  ranking.unlisted_upper = plus(unlisted, slack);
  ranking.rows.reserve(rows);
  for (const Candidate& it : std::span(all.data(), rows)) {
    ranking.rows.push_back({std::string(it.key), it.value, plus(it.upper, slack)});
  }
  return ranking;
}

Summary summary_of(const Ranking& ranking) {
  Summary summary{.floor = {"", ranking.unlisted_upper}, .total = ranking.total};
  for (const Row& row : ranking.rows) {
    summary.entries.push_back({row.key, row.value});
    summary.slack = std::max(summary.slack, row.upper - row.value);
  }
  return summary;
}

}  // namespace edgetop
