#pragma once

#include <fmt/core.h>

#include <string_view>

// Messages for the operator, on stderr. Any thread may call. Control bytes are written as \xHH.
namespace edgetop::log {

enum class Severity { info, warning, error };

void write(Severity severity, std::string_view message);
// For daemons: from now on lines start with the time or, under systemd, with their priority.
void stamp_lines();

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Severity::info, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Severity::warning, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Severity::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace edgetop::log
