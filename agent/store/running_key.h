#pragma once

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace edgetop::agent {

// The current one of a row of sorted keys, of which mostly just the end changes.
class RunningKey {
 public:
  std::string_view text() const { return {buffer_.data(), size_}; }

  void replace_from(std::size_t kept, std::string_view end) {
    size_ = kept + end.size();
    if (buffer_.size() < size_) buffer_.resize(size_ + 64);
    std::copy(end.begin(), end.end(), &buffer_[kept]);
  }
  void clear() { size_ = 0; }

 private:
  std::string buffer_;
  std::size_t size_ = 0;
};

// How many bytes they have in common at the start, of which `known` need no look.
inline std::size_t common_prefix(std::string_view a, std::string_view b, std::size_t known = 0) {
  const std::size_t most = std::min(a.size(), b.size());
  std::size_t size = std::min(known, most);
  for (; size + 8 <= most; size += 8) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, a.data() + size, 8);
    std::memcpy(&y, b.data() + size, 8);
    if (x != y) return size + static_cast<std::size_t>(std::countr_zero(le64toh(x ^ y))) / 8;
  }
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

// Whether a < b, given their common prefix.
inline bool sorts_before(std::string_view a, std::string_view b, std::size_t shared) {
  return shared < b.size() && (shared == a.size() ||
                               static_cast<unsigned char>(a[shared]) < static_cast<unsigned char>(b[shared]));
}

}  // namespace edgetop::agent
