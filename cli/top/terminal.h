#pragma once

#include <string>
#include <vector>

// Only terminal.cpp sees curses, whose macros take common names.
struct screen;

namespace edgetop::cli {

enum class Style { plain, strong, faint, chosen, good, warning, bar };

// Its text must be printable.
struct Span {
  std::string text;
  Style style = Style::plain;
};
using Line = std::vector<Span>;

struct Key {
  enum Kind { none, character, up, down, left, right, page_up, page_down, home, enter, escape, backspace };
  Kind kind = none;
  char byte = 0;  // of a character
};

// The whole screen, for as long as it lives.
class Terminal {
 public:
  // Throws UsageError if TERM names no terminal.
  Terminal();
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  std::size_t height() const;
  std::size_t width() const;
  // What does not fit is cut off.
  void show(const std::vector<Line>& page);
  // Waits for a tenth of a second at most.
  Key read_key();

 private:
  screen* screen_;
};

}  // namespace edgetop::cli
