#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

namespace edgetop::agent {

// Room for the few values of a batch that are not a piece of their line. It keeps its blocks, so
// it stops allocating once it has seen its largest batch.
class Scratch {
 public:
  // Valid until clear().
  char* take(std::size_t size) {
    while (block_ < blocks_.size() && used_ + size > blocks_[block_].size()) {
      ++block_;
      used_ = 0;
    }
    if (block_ == blocks_.size()) blocks_.emplace_back(std::max(size, kBlockBytes));
    used_ += size;
    return blocks_[block_].data() + used_ - size;
  }

  std::string_view copy(std::string_view text) {
    char* room = take(text.size());
    text.copy(room, text.size());
    return {room, text.size()};
  }

  void clear() { block_ = used_ = 0; }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{128} << 10;

  std::vector<std::vector<char>> blocks_;
  std::size_t block_ = 0;
  std::size_t used_ = 0;
};

}  // namespace edgetop::agent
