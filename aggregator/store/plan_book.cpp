#include "aggregator/store/plan_book.h"

#include <xxhash.h>

namespace edgetop::aggregator {
namespace {

// Agents hold each plan that they are sent in memory, so older ones are left out.
constexpr std::size_t kMostPlansSent = 16;
constexpr std::size_t kMostPlanBytesSent = std::size_t{2} << 20;
constexpr std::size_t kMostPlansCached = 64;

}  // namespace

bool PlanBook::add(Database& database, const Plan& plan, Time now, Duration history, bool alone) {
  const std::string json = to_json_text(plan);
  const std::uint64_t version = XXH3_64bits(json.data(), json.size());
  const std::lock_guard lock(mutex_);
  if (!recent_.empty() && recent_.back().version == version) return false;
  const Time from = recent_.empty() ? now : std::max(now, recent_.back().from);
  database.transaction([&] {
    if (alone) database.run("DELETE FROM plans");
    database.run(
        "DELETE FROM plans WHERE id < (SELECT max(id) FROM plans WHERE holds_from < coalesce((SELECT "
        "min(start) FROM windows), ?1) AND holds_from < ?1)",
        now - history);
    database.run("INSERT INTO plans (version, holds_from, json) VALUES (?, ?, ?)", version, from, json);
  });
  load(database);
  return true;
}

void PlanBook::load(Database& database) {
  std::vector<VersionedPlan> recent;
  wire::Plans plans;
  std::size_t bytes = 0;
  for (Rows rows = database.query("SELECT version, holds_from, json FROM plans ORDER BY id DESC LIMIT ?",
                                  kMostPlansSent);
       rows.next();) {
    bytes += rows.bytes(2).size();
    if (recent.size() >= 2 && bytes > kMostPlanBytesSent) break;
    plans.editions.insert(plans.editions.begin(), {rows.number(0), rows.time(1), rows.text(2)});
    recent.insert(recent.begin(), {rows.number(0), rows.time(1), read(database, rows.number(0))});
  }
  recent_ = std::move(recent);
  for_agents_ = std::move(plans);
}

std::shared_ptr<const Plan> PlanBook::read(Database& database, std::uint64_t version) {
  if (const auto found = read_.find(version); found != read_.end()) return found->second;
  if (read_.size() >= kMostPlansCached) read_.clear();
  Rows rows = database.query("SELECT json FROM plans WHERE version = ?", version);
  rows.next();
  return read_[version] = std::make_shared<Plan>(parse_plan(rows.bytes(0), "a stored plan"));
}

VersionedPlan PlanBook::newest() const { return at(Time::max()); }

VersionedPlan PlanBook::at(Time time) const {
  const std::lock_guard lock(mutex_);
  std::size_t index = recent_.size() - 1;
  while (index > 0 && time < recent_[index].from) --index;
  return recent_[index];
}

wire::Plans PlanBook::for_agents() const {
  const std::lock_guard lock(mutex_);
  return for_agents_;
}

std::vector<std::shared_ptr<const Plan>> PlanBook::during(Database& database, Range range) {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Plan>> plans;
  Rows rows = database.query(
      "SELECT version, holds_from, id = (SELECT min(id) FROM plans) FROM plans ORDER BY id DESC");
  while (rows.next()) {
    if (rows.time(1) < range.end || rows.number(2) != 0) plans.push_back(read(database, rows.number(0)));
    if (rows.time(1) <= range.start) break;
  }
  return plans;
}

}  // namespace edgetop::aggregator
