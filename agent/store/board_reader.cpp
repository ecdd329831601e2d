#include "agent/store/board_reader.h"

#include <queue>

#include "agent/count/pane.h"
#include "agent/count/traffic_key.h"
#include "agent/store/tree_union.h"

namespace edgetop::agent {
namespace {

// A user's URLs are those of the domains that it owned when each segment was counted.
void keep_owned(ScopeParts& domain, const Scope& scope) {
  if (scope.level != Level::user) return;
  std::erase_if(domain.parts, [&](const ScopeParts::Part& part) { return part.entry.owner != scope.name; });
}

Count sum_of(const ScopeParts& scope, Counts ScopeEntry::*counts, Value value) {
  Count sum = 0;
  for (const ScopeParts::Part& part : scope.parts) sum = plus(sum, (part.entry.*counts).of(value));
  return sum;
}

}  // namespace

// The values of single keys, found by moving cursors forward.
class BoardReader::Lookup {
 public:
  Lookup(BoardReader& reader, const BoardId& board, const ScopeParts& scope)
      : reader_(reader),
        board_(board),
        scope_(scope),
        by_domain_(board.scope.level != Level::domain && reader.segments_.starts_with_url(board.table)) {}

  Count operator()(std::string_view key) {
    if (!last_ || key < *last_ || (by_domain_ && domain_of_url(key) != domain_of_url(*last_))) open(key);
    last_ = key;
    Count sum = 0;
    for (TreeCursor& run : runs_) {
      if (run.seek(key)) sum = plus(sum, run.counts().of(board_.value));
    }
    return sum;
  }

 private:
  void open(std::string_view key) {
    ScopeParts domain;
    if (by_domain_) {
      domain = reader_.segments_.find(board_.table, Level::domain, domain_of_url(key));
      keep_owned(domain, board_.scope);
    }
    runs_ = open_parts(by_domain_ ? domain : scope_, &ScopeEntry::run, reader_.runs_);
  }

  BoardReader& reader_;
  const BoardId& board_;
  const ScopeParts& scope_;
  bool by_domain_;
  std::optional<std::string> last_;
  std::span<TreeCursor> runs_;
};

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

  Lookup lookup(*this, board, scope);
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
    keep_owned(domain, board.scope);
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
  Lookup lookup(*this, board, scope);
  std::vector<Count> values;
  values.reserve(keys.size());
  for (const std::string& key : keys) values.push_back(lookup(key));
  return values;
}

std::vector<Point> BoardReader::series(const Scope& scope) {
  const ScopeParts traffic = segments_.find(kTrafficTable, scope.level, scope.name);
  std::vector<Point> points;
  for (TreeUnion keys(open_parts(traffic, &ScopeEntry::run, runs_)); keys.next();) {
    add_to_series(points, keys.key(), keys.sum());
  }
  return points;
}

}  // namespace edgetop::agent
