#include "protocol/plan/plan.h"

#include <algorithm>
#include <cmath>

namespace edgetop {
namespace {

template <typename Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::find_if(all.begin(), all.end(), [&](const Named& it) { return it.name == name; });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

const Metric* Plan::find_metric(std::string_view name) const { return find_named(metrics, name); }

const Window* Plan::find_window(std::string_view name) const { return find_named(windows, name); }

std::size_t Plan::summary_size(const Metric& metric) const {
  return static_cast<std::size_t>(std::ceil(static_cast<double>(metric.top_n) * headroom));
}

std::vector<std::string> Plan::variables() const {
  std::vector<std::string> names;
  const auto note = [&](const std::string& key) {
    if (key.starts_with('$') && std::find(names.begin(), names.end(), key) == names.end())
      names.push_back(key);
  };
  if (dedup) note(*dedup);
  for (const Table& table : tables) {
    for (const std::string& part : table.key) note(part);
    for (const Condition& condition : table.where) note(condition.key);
  }
  for (const Filter& filter : exclude) {
    for (const Condition& condition : filter) note(condition.key);
  }
  return names;
}

}  // namespace edgetop
