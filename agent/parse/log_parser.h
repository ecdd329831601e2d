#pragma once

#include <span>

#include "agent/parse/record.h"

namespace edgetop::agent {

// The parser may read, but ignores, this many bytes after the text that it is given.
inline constexpr std::size_t kTextPadding = 64;

struct Rejection {
  std::size_t line = 0;  // within the batch, from 0
  std::string_view text;
  std::size_t column = 0;  // from 1
  std::string_view field;  // "$status"
  std::string_view problem;
};

// Valid until the parser's next call, and only while the text lives.
struct Batch {
  std::span<Record> records;
  std::span<const Rejection> rejections;
  std::size_t lines = 0;  // all that were consumed, with blank, comment and header lines
};

// Reads the lines of one log. A copy reads on from the same state, on any one thread. Buffers are
// kept in a ParserRoom, so a parser for each of thousands of files is cheap.
class ParserRoom {};
class LogParser {
 public:
  // `format` as in docs/log-formats.md; `domain` is for lines without one, and may be empty; `name`
  // is for messages. Throws UsageError if the format cannot be compiled.
  LogParser(const std::string& format, const std::string& domain, const Wanted& wanted, std::string name);

  // Consumes up to kBatchRecords lines from the front of `text`, which ends with a newline. Allocates
  // nothing per line. With `auto`, the first text that holds a fitting line settles the format.
  Batch parse(std::string_view& text, ParserRoom& room);

  // What it has learnt from earlier lines (the preset, #Fields), to resume in mid-file.
  std::string state() const;
  void restore(std::string_view state);
  // Whether later lines no longer change its state, so that copies may read chunks in any order.
  bool settled() const;
};

// Logs a few rejections with file, line and field, then ever fewer. Any thread may call.
class RejectionSampler {
 public:
  // `first_line` is the number of the batch's first line, from 1.
  void note(const std::string& file, std::uint64_t first_line, const Batch& batch);
};

}  // namespace edgetop::agent
