#pragma once

#include <string>
#include <vector>

#include "protocol/topn/entry.h"

// The steps that cli/spark/backfill.py runs on a cluster. They pass segments, which it calls blocks.
// What they take and print may change with the script, from one release to the next.
namespace edgetop::cli {

struct StepFlags {
  std::string plan;
  std::string owners;
  std::vector<std::string> windows;
  std::string folder;  // of the blocks

  std::string log;
  std::string format = "auto";
  std::string domain;
  std::vector<std::string> geo_databases;
  std::uint64_t seed = 0;  // the same for all logs, so that a key has one shard
  std::uint32_t shards = 1;
  std::string memory = "512MiB";

  std::int64_t start = 0;
  Count rejected = 0;
};

// Prints the plan with its owners inline, and with only the chosen tumbling windows.
void print_backfill_plan(const StepFlags& flags);
// Sums a log into blocks, each of one shard of the keys. Prints a line for each block and window.
void sum_log(const StepFlags& flags);
// Prints one block with just those keys of one shard's blocks that lead some board.
void keep_leaders(const StepFlags& flags);
// Prints a window's file, from the leaders of each shard.
void print_window(const StepFlags& flags);

}  // namespace edgetop::cli
