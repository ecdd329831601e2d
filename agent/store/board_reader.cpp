#include "agent/store/board_reader.h"

#include <queue>

#include "agent/count/traffic_key.h"
#include "agent/store/lookup.h"
#include "agent/store/tree_union.h"

namespace edgetop::agent {
namespace {

Count sum_of(const ScopeParts& scope, Counts ScopeEntry::*counts, Value value) {
  Count sum = 0;
  for (const ScopeParts::Part& part : scope.parts) sum = plus(sum, (part.entry.*counts).of(value));
  return sum;
}

}  // namespace

Summary BoardReader::top(const BoardId& board, const Stretch& stretch, std::size_t max_bytes) {
  const ScopeParts scope = segments_.find(board.table, board.scope.level, board.scope.name);
  TopHeap heap(stretch, max_bytes);
  if (board.scope.level == Level::domain || !segments_.starts_with_url(board.table)) {
    offer_runs(board, scope, stretch, heap);
  } else if (board.scope.level == Level::user || !offer_heads(board, scope, stretch, heap)) {
    offer_domains(board, stretch, heap);
  }
  Summary summary = std::move(heap).take();
  summary.total = scope.total.of(board.value);
  summary.slack = plus(scope.slack.of(board.value), uncounted(board).of(board.value));
  return summary;
}

// A key in no head has at most the sum of the floors. If that cannot make the stretch, only keys of
// the heads matter, and the few of those that could make it are looked up. Otherwise offers nothing.
bool BoardReader::offer_heads(const BoardId& board, const ScopeParts& scope, const Stretch& stretch,
                              TopHeap& heap) {
  const Count floors = sum_of(scope, &ScopeEntry::floor, board.value);
  if (floors == ~Count{0}) return false;
  const auto for_each_key = [&](auto visit) {
    for (TreeUnion keys(open_parts(scope, &ScopeEntry::head, heads_)); keys.next();) {
      Count unknown = floors;
      for (const std::size_t part : keys.holders()) unknown -= scope.parts[part].entry.floor.of(board.value);
      const Count lower = keys.sum().of(board.value);
      visit(keys.key(), lower, plus(lower, unknown));
    }
  };

  // No key of a lower value than `bar` is wanted.
  Count bar = std::max(heap.bar(), plus(stretch.above, 1));
  if (floors > 0) {
    std::priority_queue<Count, std::vector<Count>, std::greater<>> best;
    for_each_key([&](std::string_view, Count lower, Count upper) {
      if (upper >= stretch.from.value) return;
      best.push(lower);
      if (best.size() - 1 > stretch.limit) best.pop();
    });
    if (best.size() > stretch.limit) bar = std::max(bar, best.top());
    if (floors >= bar) return false;
  }

  Lookup lookup(segments_, board, scope, runs_);
  Count left_out = floors;
  for_each_key([&](std::string_view key, Count lower, Count upper) {
    if (lower == upper) {
      heap.offer(key, lower);
    } else if (upper >= bar) {
      heap.offer(key, lookup(key));
    } else {
      left_out = std::max(left_out, upper);
    }
  });
  heap.leave_out({"", left_out});
  return true;
}

void BoardReader::offer_runs(const BoardId& board, const ScopeParts& scope, const Stretch& stretch,
                             TopHeap& heap) {
  if (offer_heads(board, scope, stretch, heap)) return;
  for (TreeUnion keys(open_parts(scope, &ScopeEntry::run, runs_)); keys.next();) {
    heap.offer(keys.key(), keys.sum().of(board.value));
  }
}

void BoardReader::offer_domains(const BoardId& board, const Stretch& stretch, TopHeap& heap) {
  segments_.for_each(board.table, Level::domain, [&](std::string_view name, ScopeParts& domain) {
    domain.keep_those_of(board.scope);
    const Count most = sum_of(domain, &ScopeEntry::most, board.value);
    if (most <= stretch.above) {
      heap.leave_out({"", most});
    } else if (most >= heap.bar()) {
      offer_runs({board.table, board.value, {Level::domain, std::string(name)}}, domain, stretch, heap);
    }
  });
}

Counts BoardReader::uncounted(const BoardId& board) const {
  std::vector<Source> lacking;
  for (const Source& source : segments_.sources()) {
    if (source.segment->find(board.table) == nullptr) lacking.push_back(source);
  }
  if (lacking.empty()) return {};
  ScopeParts traffic = SegmentSet(lacking).find(kTrafficTable, board.scope.level, board.scope.name);
  return traffic.total += traffic.slack;
}

std::vector<Count> BoardReader::values(const BoardId& board, std::span<const std::string> keys) {
  const ScopeParts scope = segments_.find(board.table, board.scope.level, board.scope.name);
  Lookup lookup(segments_, board, scope, runs_);
  std::vector<Count> values;
  values.reserve(keys.size());
  for (const std::string& key : keys) values.push_back(lookup(key));
  return values;
}

std::vector<Point> BoardReader::series(const Scope& scope) {
  const ScopeParts traffic = segments_.find(kTrafficTable, scope.level, scope.name);
  std::vector<Point> points;
  for (TreeUnion keys(open_parts(traffic, &ScopeEntry::run, runs_)); keys.next();) {
    if (keys.key().size() != kTrafficKeyBytes) throw Damage("a traffic key is of the wrong size");
    add_to_series(points, keys.key(), keys.sum());
  }
  return points;
}

}  // namespace edgetop::agent
