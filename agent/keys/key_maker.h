#pragma once

#include <filesystem>
#include <span>

#include "agent/parse/record.h"
#include "agent/parse/scratch.h"

namespace edgetop::agent {

// MaxMind-format databases. Immutable, so any thread may read them.
class Geo {
 public:
  // Throws UsageError naming a file that is no such database.
  explicit Geo(const std::vector<std::filesystem::path>& databases = {});
};

// What these plans, oldest first, need of each line. They must outlive the result.
Wanted wanted_by(std::span<const Plan* const> plans);

// Turns Records into the keys of one plan. For one thread; allocates nothing per record.
class KeyMaker {
 public:
  // All three must outlive it.
  KeyMaker(const Plan& plan, const Wanted& wanted, const Geo& geo);

  // Moves the records that the plan does not exclude to the front, in order, and returns them.
  std::span<Record> keep_included(std::span<Record> records, Scratch& scratch);

  // Writes each record's key for plan.tables[table], or an empty view if `where` leaves it out. A
  // key that starts with the URL comes without its domain, and so starts with '/'.
  void make_keys(std::size_t table, std::span<const Record> records, std::span<std::string_view> keys,
                 Scratch& scratch);
};

}  // namespace edgetop::agent
