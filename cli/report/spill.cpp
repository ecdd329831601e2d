#include "cli/report/spill.h"

#include <fmt/core.h>

#include "agent/store/rewrite.h"
#include "agent/store/seal.h"

namespace edgetop::cli {
namespace {

constexpr std::size_t kTierSize = 64;

agent::SegmentFile write_unnamed(const std::function<void(agent::SegmentWriter&)>& fill) {
  try {
    const auto write = [&](agent::FileWriter& file) {
      agent::SegmentWriter writer(file, {.durable = false});
      fill(writer);
      writer.finish();
    };
    return {agent::write_temporary(write), "a temporary file"};
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("cannot spill what exceeds --memory: {}; point TMPDIR at a disk with room",
                            error.what()));
  }
}

}  // namespace

void Spill::add(const agent::Pane& pane) {
  add(write_unnamed([&](agent::SegmentWriter& writer) { seal(pane, owners_, writer); }));
}

void Spill::add(agent::SegmentFile segment) {
  for (std::size_t tier = 0;; ++tier) {
    Tier full;
    {
      const std::lock_guard lock(mutex_);
      tiers_.resize(std::max(tiers_.size(), tier + 1));
      tiers_[tier].push_back(std::move(segment));
      if (tiers_[tier].size() < kTierSize) return;
      full.swap(tiers_[tier]);
    }
    std::vector<agent::Source> parts;
    for (const agent::SegmentFile& part : full) parts.push_back({&part, &owners_});
    segment = write_unnamed(
        [&](agent::SegmentWriter& writer) { merge_segments(agent::SegmentSet(parts), writer); });
  }
}

std::vector<agent::Source> Spill::sources() const {
  std::vector<agent::Source> sources;
  for (const Tier& tier : tiers_) {
    for (const agent::SegmentFile& segment : tier) sources.push_back({&segment, &owners_});
  }
  return sources;
}

}  // namespace edgetop::cli
