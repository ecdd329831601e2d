#pragma once

#include <mutex>

#include "aggregator/store/records.h"
#include "aggregator/store/sqlite.h"

namespace edgetop::aggregator {

struct VersionedPlan {
  std::uint64_t version = 0;
  Time from;
  std::shared_ptr<const Plan> plan;
};

// The plans over time. Any thread may call, each with its own connection.
class PlanBook {
 public:
  explicit PlanBook(Database& database) { load(database); }

  // Returns whether it differs from the newest. `alone` makes it hold for all time.
  bool add(Database& database, const Plan& plan, Time now, Duration history, bool alone);

  VersionedPlan newest() const;
  // The one under which the agents count lines of that time.
  VersionedPlan at(Time time) const;
  wire::Plans for_agents() const;
  // All that held at some time in this range, as far back as the history goes.
  std::vector<std::shared_ptr<const Plan>> during(Database& database, Range range);

 private:
  void load(Database& database);
  std::shared_ptr<const Plan> read(Database& database, std::uint64_t version);

  mutable std::mutex mutex_;
  std::vector<VersionedPlan> recent_;  // oldest first
  wire::Plans for_agents_;
  std::map<std::uint64_t, std::shared_ptr<const Plan>> read_;  // by version
};

}  // namespace edgetop::aggregator
