#include "cli/report/log_feed.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "agent/parse/byte_search.h"
#include "protocol/text/error.h"

namespace edgetop::cli {
namespace {

// Small enough to be in the processor's cache when it is parsed.
constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
// Enough of a line for the parser to see that it is too long.
constexpr std::size_t kKeptOfLine = agent::kMaxLineBytes + 8;

// Without opening them, which would upset the writer of a named pipe.
std::optional<std::uint64_t> size_of_all(const std::vector<std::string>& files) {
  std::optional<std::uint64_t> total = 0;
  for (const std::string& file : files) {
    if (file != "-" && ::access(file.c_str(), R_OK) != 0) {
      throw UsageError(fmt::format("{}: cannot be read: {}", file, std::generic_category().message(errno)));
    }
    if (std::filesystem::is_directory(file)) {
      throw UsageError(fmt::format("{0}: is a folder; name the logs in it, like {1}", file,
                                   (std::filesystem::path(file) / "*access.log*").string()));
    }
    const bool sized = total && file != "-" && std::filesystem::is_regular_file(file);
    total = sized ? std::optional(*total + std::filesystem::file_size(file)) : std::nullopt;
  }
  return total;
}

std::uint64_t count_newlines(std::string_view text) {
#ifdef __x86_64__
  if (agent::Avx2Search::is_available()) return agent::Avx2Search::count(text, '\n');
#endif
  return agent::PortableSearch::count(text, '\n');
}

std::string shown_name(const std::string& file) { return file == "-" ? "standard input" : file; }

}  // namespace

struct LogFeed::Chunk {
  std::vector<char> buffer = std::vector<char>(kChunkBytes + 1 + agent::kTextPadding);
  std::string_view text;
  std::size_t file = 0;  // from 1
  std::uint64_t first_line = 0;
};

LogFeed::LogFeed(std::vector<std::string> files, std::string format, std::string domain,
                 const agent::Wanted& wanted)
    : files_(std::move(files)),
      format_(std::move(format)),
      domain_(std::move(domain)),
      wanted_(wanted),
      progress_(size_of_all(files_)) {}

LineCounts LogFeed::drain(const std::function<void(const agent::Batch&)>& take) {
  LineCounts lines;
  Chunk chunk;
  agent::ParserRoom room;
  std::optional<agent::LogParser> own_parser;
  std::size_t own_file = 0;
  std::unique_lock lock(mutex_);
  try {
    while (fill(chunk)) {
      // A parser that still learns from its lines must see them all, in order.
      const bool alone = parser_->settled();
      if (alone && std::exchange(own_file, chunk.file) != chunk.file) own_parser = parser_;
      agent::LogParser& parser = alone ? *own_parser : *parser_;
      if (alone) lock.unlock();
      const std::string name = shown_name(files_[chunk.file - 1]);
      while (!chunk.text.empty()) {
        const agent::Batch batch = parser.parse(chunk.text, room);
        sampler_.note(name, chunk.first_line, batch);
        chunk.first_line += batch.lines;
        lines.read += batch.records.size() + batch.rejections.size();
        lines.rejected += batch.rejections.size();
        take(batch);
      }
      if (alone) lock.lock();
    }
  } catch (...) {
    if (!lock) lock.lock();
    stopped_ = true;
    throw;
  }
  return lines;
}

bool LogFeed::fill(Chunk& chunk) {
  std::size_t size = 0;
  while (size == 0) {
    if (stopped_ || (!stream_ && opened_ == files_.size())) return false;
    if (!stream_) {
      parser_.emplace(format_, domain_, wanted_, shown_name(files_[opened_]));
      stream_ = agent::LogStream::open(files_[opened_++]);
      line_number_ = 1;
    }
    size = read_whole_lines(chunk.buffer);
  }
  chunk.text = {chunk.buffer.data(), size};
  chunk.file = opened_;
  chunk.first_line = line_number_;
  const std::uint64_t lines = count_newlines(chunk.text);
  line_number_ += lines;
  progress_.show(earlier_bytes_ + (stream_ ? stream_->consumed() : 0), all_lines_ += lines);
  return true;
}

// Returns their length, which may be 0.
std::size_t LogFeed::read_whole_lines(std::vector<char>& buffer) {
  std::size_t size = unended_line_.copy(buffer.data(), unended_line_.size());
  const std::size_t failed = failures_.size();
  while (stream_ && size < kChunkBytes) size += read_some({&buffer[size], kChunkBytes - size});

  // The last line of a cut-off archive could pass for another request.
  const bool ended = !stream_ && failures_.size() == failed;
  if (ended && size > 0 && buffer[size - 1] != '\n') buffer[size++] = '\n';
  const std::string_view text(buffer.data(), size);
  const std::size_t whole = text.rfind('\n') + 1;
  std::string_view rest = stream_ ? text.substr(whole) : "";
  // A log that was truncated under its writer starts with a hole.
  rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
  unended_line_ = rest.substr(0, kKeptOfLine);
  return whole;
}

// Closes the stream at its end.
std::size_t LogFeed::read_some(std::span<char> room) {
  try {
    if (const std::size_t size = stream_->read(room)) return size;
  } catch (const Error& error) {
    failures_.emplace_back(error.what());
  }
  earlier_bytes_ += stream_->consumed();
  stream_.reset();
  return 0;
}

}  // namespace edgetop::cli
