#include "agent/count/grouping.h"
#include "cli/report/parallel.h"
#include "cli/report/rankings.h"

namespace edgetop::cli {
namespace {

using agent::Key;
using agent::KeySet;
using agent::Pair;
using agent::Pane;

// The best keys of one scope, left where they lie: most of those that lead for a while do not stay.
class Leaders {
 public:
  explicit Leaders(std::size_t rows) : rows_(rows) {}

  void offer(const Key& key, Count value) {
    total_ = plus(total_, value);
    if (value > 0 && (bar_.key == nullptr || Item{&key, value} < bar_)) keep({&key, value});
  }

  void take_in(const Leaders& other) {
    total_ = plus(total_, other.total_);
    for (const Item& item : other.items_) keep(item);
  }

  Ranking ranking(std::string_view prefix) {
    thin();
    std::sort(items_.begin(), items_.end());
    Ranking ranking{.total = total_, .proved = std::min(rows_, items_.size())};
    if (items_.size() > rows_) ranking.unlisted_upper = items_[rows_].value;
    ranking.rows.reserve(ranking.proved);
    for (const Item& item : std::span(items_).first(ranking.proved)) {
      std::string& key = ranking.rows.emplace_back(Row{{}, item.value, item.value}).key;
      key.reserve(prefix.size() + item.key->size);
      key.append(prefix).append(item.key->text());
    }
    return ranking;
  }

 private:
  struct Item {
    const Key* key = nullptr;
    Count value = 0;

    bool operator<(const Item& other) const {
      return value != other.value ? value > other.value : key->text() < other.key->text();
    }
  };

  void keep(const Item& item) {
    items_.push_back(item);
    if (items_.size() > 2 * rows_ + 8) thin();
  }

  // To the rows and the first key left out.
  void thin() {
    if (items_.size() <= rows_ + 1) return;
    std::nth_element(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(rows_), items_.end());
    items_.resize(rows_ + 1);
    bar_ = items_.back();
  }

  std::size_t rows_;
  Count total_ = 0;
  Item bar_;
  std::vector<Item> items_;
};

struct PaneLeaders {
  std::vector<std::string_view> names;
  std::vector<Leaders> scopes;
};

void offer_by_user(const Pane::Tally& tally, const agent::PaneScopes& owners, Value value,
                   std::vector<Leaders>& users) {
  constexpr std::size_t kAhead = 16;
  const agent::Groups<const Pair*> by_user(users.size(), [&](auto put) {
    tally.pairs.for_each([&](const Pair& pair) { put(owners.user_of[pair.domain], &pair); });
  });
  // A key's number is its place in `sums`, if that place points back at it.
  std::vector<std::pair<const Key*, Count>> sums;
  for (std::size_t user = 0; user < users.size(); ++user, sums.clear()) {
    const std::span<const Pair*> pairs = by_user[user];
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (i + 2 * kAhead < pairs.size()) prefetch(pairs[i + 2 * kAhead]);
      if (i + kAhead < pairs.size()) prefetch(&tally.keys[pairs[i + kAhead]->key].number);
      Key& key = tally.keys[pairs[i]->key];
      if (key.number >= sums.size() || sums[key.number].first != &key) {
        key.number = static_cast<std::uint32_t>(sums.size());
        sums.emplace_back(&key, 0);
      }
      sums[key.number].second = plus(sums[key.number].second, pairs[i]->counts.of(value));
    }
    for (const auto& [key, sum] : sums) users[user].offer(*key, sum);
  }
}

PaneLeaders leaders_of(const Pane& pane, const RankingTask& task) {
  const Pane::Tally& tally = pane.tallies()[task.metric.table];
  const Value value = task.metric.value;
  PaneLeaders found;
  const auto name_scopes = [&](const std::vector<std::string_view>& names) {
    found = {names, std::vector<Leaders>(names.size(), Leaders(task.metric.top_n))};
  };
  if (task.level == Level::global) {
    name_scopes({""});
    tally.keys.for_each(
        [&](KeySet::Ref, const Key& key) { found.scopes[0].offer(key, key.counts.of(value)); });
  } else if (task.level == Level::user) {
    const agent::PaneScopes owners(pane, task.plan.owners);
    name_scopes(owners.users);
    offer_by_user(tally, owners, value, found.scopes);
  } else if (tally.shape.starts_with_url) {
    name_scopes(pane.domains());
    tally.keys.for_each(
        [&](KeySet::Ref, const Key& key) { found.scopes[key.domain].offer(key, key.counts.of(value)); });
  } else {
    name_scopes(pane.domains());
    tally.pairs.for_each([&](const Pair& pair) {
      found.scopes[pair.domain].offer(tally.keys[pair.key], pair.counts.of(value));
    });
  }
  return found;
}

}  // namespace

Rankings rank_panes(std::span<const Pane* const> panes, const RankingTask& task) {
  std::vector<PaneLeaders> found(panes.size());
  in_parallel(task.threads, panes.size(), [&](std::size_t i) { found[i] = leaders_of(*panes[i], task); });

  std::map<std::string_view, std::vector<Leaders*>> by_name;
  for (PaneLeaders& pane : found) {
    for (std::size_t i = 0; i < pane.names.size(); ++i) {
      if (!task.scope || pane.names[i] == *task.scope) by_name[pane.names[i]].push_back(&pane.scopes[i]);
    }
  }
  Rankings rankings;
  std::vector<std::pair<Rankings::value_type*, const std::vector<Leaders*>*>> scopes;
  scopes.reserve(by_name.size());
  for (const auto& [name, parts] : by_name) {
    scopes.emplace_back(&*rankings.emplace_hint(rankings.end(), name, Ranking()), &parts);
  }
  const bool urls = task.plan.tables[task.metric.table].starts_with_url();
  in_parallel(task.threads, scopes.size(), [&](std::size_t i) {
    const auto [scope, parts] = scopes[i];
    for (const Leaders* other : std::span(*parts).subspan(1)) parts->front()->take_in(*other);
    scope->second = parts->front()->ranking(urls ? agent::url_prefix(scope->first) : "");
  });
  return rankings;
}

}  // namespace edgetop::cli
