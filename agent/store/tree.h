#pragma once

#include <deque>
#include <utility>

#include "agent/store/blocks.h"
#include "agent/store/running_key.h"

// An immutable sorted map in blocks: leaves of prefix-coded entries, under blocks that name the last
// key of each child. Writing or reading one holds a single block of each height in memory.
namespace edgetop::agent {

class TreeWriter {
 public:
  explicit TreeWriter(BlockWriter& blocks) : blocks_(blocks), open_(1) {}

  // Keys ascend.
  void add(std::string_view key, std::string_view value) { add(0, key, value); }
  void add(std::string_view key, const Counts& counts);
  // The root; none for an empty tree. The next tree may follow.
  BlockRef finish();

 private:
  struct OpenBlock {
    std::string bytes;  // only `used` of them count
    std::size_t used = 0;
    std::size_t entries = 0;
    RunningKey last_key;
  };

  void add(std::size_t height, std::string_view key, std::string_view value);
  BlockRef close(std::size_t height);
  void close_into_parent(std::size_t height);

  BlockWriter& blocks_;
  std::deque<OpenBlock> open_;
  std::size_t top_ = 0;
};

// Moves forward only. All calls throw Damage.
class TreeCursor {
 public:
  // At the first entry. `file` must outlive the cursor.
  void open(const FileReader& file, BlockRef root);

  bool valid() const { return valid_; }
  std::string_view key() const { return leaf_->key.text(); }
  // The key starts with at least this many bytes of the one before it.
  std::size_t shared() const { return leaf_->shared; }
  std::string_view value() const { return leaf_->value; }
  Counts counts() const {
    Counts counts;
    Decoder(value()).field(counts);
    return counts;
  }

  void next() { valid_ = step(0); }
  // To the first entry from here on whose key is not less. Returns whether it is equal.
  bool seek(std::string_view key);

 private:
  struct Place {
    Block block;
    Decoder rest;
    RunningKey key;
    std::size_t shared = 0;
    std::string_view value;

    void read_first_entry();
    void read_entry();
  };

  bool step(std::size_t height);
  bool seek(std::size_t height, std::string_view key);
  void descend(std::size_t height);

  const FileReader* file_ = nullptr;
  std::vector<std::unique_ptr<Place>> places_;  // by height
  Place* leaf_ = nullptr;
  std::size_t top_ = 0;
  bool valid_ = false;
};

}  // namespace edgetop::agent
