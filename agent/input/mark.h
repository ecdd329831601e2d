#pragma once

#include <cstdint>
#include <string_view>

#include "agent/input/open_file.h"

namespace edgetop::agent {

inline constexpr std::size_t kDigestBytes = 1024;

struct Digest {
  std::uint64_t length = 0;  // at most kDigestBytes
  std::uint64_t hash = 0;

  static Digest of(std::string_view bytes);
  bool begins(std::string_view bytes) const { return of(bytes.substr(0, length)) == *this; }
  bool operator==(const Digest&) const = default;
};

// Tells logs apart before their lengths are known. `head` is a log's first kDigestBytes.
std::uint64_t first_line_hash(std::string_view head);

// How far a log has been read, and how to know it again under any name, inode or compression.
struct Mark {
  std::uint64_t offset = 0;
  std::uint64_t lines = 0;
  bool in_long_line = false;  // which has been rejected already
  std::uint64_t first_line = 0;
  Digest head;  // the log's first bytes; empty until they hold a whole line
  Digest tail;  // the bytes before `offset`

  bool blank() const { return head.length == 0 && offset == 0; }
  // Takes in more of the log's first bytes.
  void learn_head(std::string_view bytes);
  // `before` is what precedes `to`, or the end of it.
  void move_to(std::uint64_t to, std::string_view before);
  // Whether `file` is the log, or a copy that reaches the mark.
  bool fits(const OpenFile& file) const;
};

// A mark after the last whole line of `file`.
Mark mark_at_end(const OpenFile& file);

}  // namespace edgetop::agent
