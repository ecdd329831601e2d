#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace edgetop::wire {

[[noreturn]] void malformed(std::string_view problem);

// One msgpack value and all within it, read in a single pass and within the limits of pack.h. msgpack's
// own limits hold for each array alone, and it allocates whatever an array claims to need.
class ValueTree {
 public:
  enum class Kind : std::uint8_t { other, flag, number, negative, text, list };
  struct Node {
    Kind kind = Kind::other;
    std::uint32_t size = 0;   // of a text or a list
    std::uint64_t value = 0;  // or where the text or the list starts
  };

  // `bytes` must outlive it. Throws Error.
  explicit ValueTree(std::string_view bytes);

  const Node& root() const { return nodes_.front(); }
  std::span<const Node> items_of(const Node& node, std::size_t least = 0) const {
    if (node.kind != Kind::list || node.size < least) malformed("a list is missing or short");
    return {nodes_.data() + node.value, node.size};
  }
  std::string_view text_of(const Node& node) const {
    if (node.kind != Kind::text) malformed("a text is missing");
    return {bytes_.data() + node.value, node.size};
  }

 private:
  std::string_view bytes_;
  std::vector<Node> nodes_;
};

}  // namespace edgetop::wire
