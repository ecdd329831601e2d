#pragma once

#include <optional>
#include <string_view>

// The dashboard's files, built into the program.
namespace edgetop::web {

// Both views are valid for the life of the program.
struct Asset {
  std::string_view content_type;
  std::string_view bytes;
};

// The header under which the dashboard is made to work: nothing inline, and nothing from elsewhere.
inline constexpr std::string_view kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

// By the path of a URL: "/" is the page, "/app.js" one of its files.
std::optional<Asset> find_asset(std::string_view path);

}  // namespace edgetop::web
