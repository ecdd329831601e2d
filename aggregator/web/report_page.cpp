#include "aggregator/web/report_page.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <set>

#include "aggregator/web/assets.h"

namespace edgetop::web {
namespace {

// Appends a module after those that it imports, less its import statements, so that all make one script.
// Their top-level names must therefore differ.
void append_module(const std::string& name, std::set<std::string>& included, std::string& script) {
  if (!included.insert(name).second) return;
  std::string_view source = find_asset("/" + name).value().bytes;
  while (true) {
    const std::size_t statement = source.starts_with("import ") ? 0 : source.find("\nimport ");
    if (statement == std::string_view::npos) break;
    const std::size_t from = source.find("\"./", statement) + 3;
    const std::size_t to = source.find("\";", from);
    append_module(std::string(source.substr(from, to - from)), included, script);
    source.remove_prefix(to + 2);
  }
  script += source;
}

// How a Content-Security-Policy names one inline script or style.
std::string policy_hash(std::string_view text) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
  unsigned char base64[2 * SHA256_DIGEST_LENGTH];
  EVP_EncodeBlock(base64, digest, sizeof digest);
  return fmt::format("'sha256-{}'", reinterpret_cast<const char*>(base64));
}

}  // namespace

std::string report_page(std::string_view report_json) {
  std::set<std::string> included;
  std::string script;
  append_module("report.js", included, script);
  std::string style(find_asset("/theme.css").value().bytes);
  style += find_asset("/style.css").value().bytes;

  std::string page = fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {}; style-src {}; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>edgetop report</title>
<style>{}</style>
<script type="module">{}</script>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="report">)",
                                 policy_hash(script), policy_hash(style), style, script);
  // JSON has `<` only inside strings. Without it, no key can end the element.
  for (const char c : report_json) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  page += "</script>\n</html>\n";
  return page;
}

}  // namespace edgetop::web
