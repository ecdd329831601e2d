#pragma once

#include <deque>
#include <utility>

#include "agent/store/blocks.h"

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
    std::string last_key;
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
  std::string_view key() const { return leaf_->key(); }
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
    std::string key_buffer;
    std::size_t key_size = 0;
    std::string_view value;

    std::string_view key() const { return {key_buffer.data(), key_size}; }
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

// Walks several trees at once, stopping at each distinct key.
class TreeUnion {
 public:
  // The cursors must stay where they are in memory.
  explicit TreeUnion(std::span<TreeCursor> cursors);

  // Moves to the next key, the first at the first call. False at the end.
  bool next();
  std::string_view key() const { return here_.front()->key(); }
  // The cursors that are at that key.
  std::span<TreeCursor* const> here() const { return here_; }
  Counts sum() const;

 private:
  void push(TreeCursor* cursor);
  void sink(TreeCursor* cursor);

  std::vector<TreeCursor*> waiting_;  // a min-heap by key
  std::vector<TreeCursor*> here_;
};

}  // namespace edgetop::agent
