#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace edgetop {

enum class Level : std::uint8_t { domain, user, global };
enum class Value : std::uint8_t { requests, bytes };

// The key of an absent value, the domain of a log without one, and the user of an unowned domain.
inline constexpr std::string_view kAbsent = "-";

constexpr std::string_view name_of(Level level) {
  return level == Level::domain ? "domain" : level == Level::user ? "user" : "global";
}

constexpr std::string_view name_of(Value value) { return value == Value::bytes ? "bytes" : "requests"; }

// Whose traffic a board ranks. The global scope's name is empty.
struct Scope {
  Level level = Level::global;
  std::string name;

  auto operator<=>(const Scope&) const = default;
};

}  // namespace edgetop
