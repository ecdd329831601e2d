#pragma once

#include <span>
#include <variant>

#include "protocol/topn/entry.h"

namespace edgetop {

// What to ask one source next: a further stretch, or the values of these keys.
struct Question {
  std::size_t source = 0;
  std::variant<Stretch, std::vector<std::string>> ask;
};

// Merges the summaries of one board from many sources and says what to ask until it is proved.
// Pure. ranking() holds at every moment, whichever questions went unanswered.
class Merge {
 public:
  // Sources are numbered from 0. One that never gives a summary is not part of the result.
  Merge(std::size_t sources, std::size_t top_n);

  // A source's first summary, or its answer to a Stretch.
  void add(std::size_t source, Summary summary);
  // Its answer to a list of keys, in their order; it may stop short.
  void add_values(std::size_t source, std::span<const std::string> keys, std::span<const Count> values);

  // The next round, at most one question a source. Empty when no answer could improve the top n.
  std::vector<Question> questions() const;
  // The best `rows` keys by lower bound.
  Ranking ranking(std::size_t rows) const;
};

}  // namespace edgetop
