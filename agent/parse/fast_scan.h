#pragma once

#include <span>
#include <utility>

#include "agent/parse/line_format.h"
#include "agent/parse/shape.h"

namespace edgetop::agent {

struct ScannedLine {
  const char* start;
  const char* end;
  const char* next;  // where its next field starts; null once the fast scanner has given up on it
  bool escaped;
};

namespace scan_detail {

// Where the value that starts at `start` first may end, or null.
template <typename Search>
const char* find_end(const Ending& step, char extras_after, const char* start, const char* end) {
  for (const char* at = start;; ++at) {
    at = Search::find(at, end, step.stop, step.barrier);
    const char* const after = at + step.literal_size;
    if ((load_word(at) & step.literal_mask) == step.literal_word &&
        step.literal_size <= static_cast<std::size_t>(end - at) &&
        (!step.last || after == end || *after == extras_after)) [[likely]] {
      return at;
    }
    if (at == end || step.closes || *at != step.stop) return nullptr;
  }
}

// The part of a step that find_end() leaves out, since few formats need it.
inline bool has_rare_parts(const Step& step) {
  return step.padded || step.literal_size > sizeof step.literal_word || (step.literal.empty() && !step.last);
}
inline bool rare_parts_fit(const Step& step, std::string_view after) {
  return after.starts_with(step.literal) && (step.last || after.starts_with(step.stop));
}

}  // namespace scan_detail

// The hot path. It gives each field its shortest value and never goes back, so where it succeeds and
// the time is readable it agrees with plain_scan(), which has the last word on the rest. The lines
// have no backslash escapes and no blank at their end. Line i's values go to values + i * stride.
//
// It takes one field of all lines before the next field. Within a line each search waits for the one
// before it; this way the processor overlaps them.
template <typename Search>
void fast_scan(const Layout& layout, std::span<ScannedLine> lines, std::string_view* values,
               std::size_t stride) {
  for (ScannedLine& line : lines) {
    if (line.next == nullptr || layout.prefix.empty()) continue;
    const bool led = std::string_view(line.start, line.end).starts_with(layout.prefix);
    line.next = led ? line.start + layout.prefix.size() : nullptr;
  }
  const char extras_after = layout.extras_after;
  for (const Step& whole_step : layout.steps) {
    const Ending step = static_cast<const Ending&>(whole_step);
    const bool rare = scan_detail::has_rare_parts(whole_step);
    std::string_view* value = values + step.field;
    for (ScannedLine& line : lines) {
      const char* start = std::exchange(line.next, nullptr);
      std::string_view& found = *std::exchange(value, value + stride);
      if (start == nullptr) [[unlikely]]
        continue;
      while (rare && step.padded && start < line.end && *start == ' ') ++start;
      if (static_cast<std::size_t>(line.end - start) < step.least_size) [[unlikely]]
        continue;
      const char* const at =
          scan_detail::find_end<Search>(step, extras_after, start + step.least_size, line.end);
      if (at == nullptr || (rare && !scan_detail::rare_parts_fit(whole_step, {at, line.end}))) [[unlikely]]
        continue;
      found = {start, at};
      if (has_shape(step.shape, found, {at, line.end})) [[likely]]
        line.next = at + step.literal_size;
    }
  }
}

}  // namespace edgetop::agent
