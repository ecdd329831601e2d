#pragma once

#include "agent/parse/plain_scan.h"
#include "agent/parse/shape.h"

namespace edgetop::agent {

inline bool has_literal(const Step& step, const char* at, const char* end) {
  const std::size_t size = step.literal.size();
  return (load_word(at) & step.literal_mask) == step.literal_word &&
         size <= static_cast<std::size_t>(end - at) &&
         (size <= 8 || std::memcmp(at, step.literal.data(), size) == 0);
}

// The hot path. It gives each field its shortest value and never goes back, so where it succeeds it
// agrees with plain_scan(), which has the last word on the rest. The text has no backslash escapes
// and no blank at its end.
template <typename Search>
bool fast_scan(const Layout& layout, std::string_view text, Scan& scan) {
  if (!layout.prefix.empty() && !text.starts_with(layout.prefix)) return false;
  const char* const end = text.data() + text.size();
  const char* start = text.data() + layout.prefix.size();
  std::string_view* const values = scan.values;
  for (const Step& step : layout.steps) {
    if (step.padded) [[unlikely]] {
      while (start < end && *start == ' ') ++start;
    }
    const char* at = std::min(start + step.least_size, end);
    for (;; ++at) {
      at = Search::find(at, end, step.stop, step.barrier);
      if (has_literal(step, at, end)) [[likely]] {
        if (!step.last) break;
        const char* const after = at + step.literal.size();
        if (after == end || *after == layout.extras_after) break;
      }
      if (at == end || step.closes || *at != step.stop) return false;
    }
    if (step.literal.empty() && !step.last && (at == end || *at != step.stop)) return false;
    const std::string_view value(start, at);
    if (value.size() < step.least_size || !has_shape(step.shape, value, {at, end}, scan.times)) return false;
    values[step.field] = value;
    start = at + step.literal.size();
  }
  return true;
}

}  // namespace edgetop::agent
