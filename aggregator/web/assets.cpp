#include "aggregator/web/assets.h"

#include <utility>

namespace edgetop::web {
namespace {

using namespace std::string_view_literals;

constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
#include "embedded_files.inc"
};

constexpr std::pair<std::string_view, std::string_view> kContentTypes[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

std::string_view content_type_of(std::string_view path) {
  for (const auto& [suffix, type] : kContentTypes) {
    if (path.ends_with(suffix)) return type;
  }
  return "text/plain; charset=utf-8";
}

}  // namespace

std::optional<Asset> find_asset(std::string_view path) {
  if (path == "/") path = "/index.html";
  for (const auto& [name, bytes] : kFiles) {
    if (name == path) return Asset{content_type_of(name), bytes};
  }
  return std::nullopt;
}

}  // namespace edgetop::web
