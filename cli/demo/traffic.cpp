#include "cli/demo/traffic.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <cmath>
#include <iterator>
#include <numbers>

namespace edgetop::demo {
namespace {

struct Site {
  std::string_view domain;
  std::string_view owner;
  std::string_view path;  // {0} is a word, {1} a number and {2} a fingerprint
  std::size_t objects;
  double typical_bytes;
  double hit_ratio;
};

// The busiest first.
constexpr Site kSites[] = {
    {"img.acme.example", "acme", "/products/{0}-{1}.webp", 20'000, 90e3, 0.97},
    {"vod.streamly.example", "streamly", "/shows/{0}/1080p/{1}.m4s", 30'000, 2.4e6, 0.91},
    {"static.acme.example", "acme", "/assets/{0}.{2:06x}.js", 120, 160e3, 0.99},
    {"www.gazette.example", "gazette", "/stories/{0}-{1}", 4'000, 48e3, 0.82},
    {"live.streamly.example", "streamly", "/channels/{0}/{1}.ts", 300, 1.1e6, 0.95},
    {"dl.pixelforge.example", "pixelforge", "/patches/{0}-{1}.pak", 400, 14e6, 0.88},
    {"api.acme.example", "acme", "/v2/stock/{0}/{1}", 6'000, 1.8e3, 0.35},
    {"media.gazette.example", "gazette", "/photos/{0}-{1}.jpg", 9'000, 240e3, 0.96},
    {"tiles.wayfinder.example", "wayfinder", "/{0}/12/{1}.pbf", 50'000, 36e3, 0.9},
    {"cdn.pixelforge.example", "pixelforge", "/avatars/{2:06x}.png", 15'000, 12e3, 0.93},
    {"www.acme.example", "acme", "/shop/{0}-{1}", 2'000, 62e3, 0.7},
    {"fonts.typecase.example", "typecase", "/{0}/{2:06x}.woff2", 200, 28e3, 0.99},
};
constexpr std::string_view kFailingDomain = "api.acme.example";

constexpr std::string_view kWords[] = {"aurora", "harbor",  "summit",  "meadow",  "ember",   "atlas",
                                       "cobalt", "juniper", "lantern", "monsoon", "orchard", "pioneer",
                                       "quartz", "riviera", "sierra",  "tundra",  "voyager"};

constexpr std::string_view kReferers[] = {"-",
                                          "https://www.acme.example/",
                                          "https://search.example/",
                                          "https://www.gazette.example/",
                                          "https://app.streamly.example/watch",
                                          "https://social.example/feed",
                                          "https://www.acme.example/sale",
                                          "https://mail.example/inbox"};

constexpr std::string_view kUserAgents[] = {
    "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/{}.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/{}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) CriOS/{}.0 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 14.7; rv:{0}.0) Gecko/20100101 Firefox/{0}.0",
    "StreamlyTV/4.{} (SmartTV; Linux)",
    "ExampleBot/2.{} (+https://search.example/bot)"};

// The ranges that are reserved for documentation.
constexpr std::string_view kNetworks[] = {"203.0.113", "198.51.100", "192.0.2"};

// The same for the same three numbers, on every node.
std::uint64_t scramble(std::uint64_t a, std::uint64_t b, std::uint64_t c = 0) {
  const std::uint64_t numbers[] = {a, b, c};
  return XXH3_64bits(numbers, sizeof numbers);
}

std::uint64_t minute_of(Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count()) / 60;
}

double wave(Time time, double period) {
  return std::sin(2 * std::numbers::pi * static_cast<double>(time.time_since_epoch().count()) / period);
}

}  // namespace

std::size_t Traffic::popular(std::size_t size) {
  return static_cast<std::size_t>(std::pow(static_cast<double>(size + 1), chance())) - 1;
}

std::size_t Traffic::append_second(Time time, std::string& log) {
  const double rate = 8 * (1 + 0.25 * wave(time, 6'100) + 0.15 * wave(time, 1'700) + 0.06 * wave(time, 430));
  const std::size_t lines = std::poisson_distribution<std::size_t>(rate)(random_);
  for (std::size_t line = 0; line < lines; ++line) append_line(time, log);
  return lines;
}

void Traffic::append_line(Time time, std::string& log) {
  const std::size_t site_index = popular(std::size(kSites));
  const Site& site = kSites[site_index];
  // One request in twenty is for what this quarter of an hour talks about.
  const std::size_t rank =
      chance() < 0.05 ? scramble(site_index, minute_of(time) / 15) % site.objects : popular(site.objects);
  const std::uint64_t object = scramble(site_index, rank, 1);
  const std::string path = fmt::format(fmt::runtime(site.path), kWords[object % std::size(kWords)],
                                       100 + (object >> 8) % 9'900, object >> 40);

  const bool origin_fails = site.domain == kFailingDomain && minute_of(time) % 47 < 4;
  const bool hit = chance() < site.hit_ratio;
  int status = chance() < 0.07 ? 304 : 200;
  if (status == 200 && site.typical_bytes > 1e6 && chance() < 0.3) status = 206;
  if (rank > 3 && object % 41 == 0) status = 404;
  if (!hit && chance() < (origin_fails ? 0.9 : 0.01)) status = chance() < 0.7 ? 502 : 504;
  double bytes = site.typical_bytes * (0.3 + static_cast<double>((object >> 24) % 1'000) / 700);
  if (status == 206) bytes *= chance();
  if (status >= 300) bytes = status == 304 ? 0 : 153;

  const std::uint64_t client = scramble(popular(750), 0, 2);
  const std::size_t source = popular(400);
  const std::string referer =
      source < std::size(kReferers)
          ? std::string(kReferers[source])
          : fmt::format("https://{}.example/posts/{}", kWords[source % std::size(kWords)], source);
  const std::string_view browser = kUserAgents[popular(std::size(kUserAgents))];
  const std::string user_agent = fmt::format(fmt::runtime(browser), 131 - popular(8));
  fmt::format_to(
      std::back_inserter(log),
      "{} {}.{} - - [{:%d/%b/%Y:%H:%M:%S} +0000] \"GET {} HTTP/2.0\" {} {:.0f} \"{}\" \"{}\" {:.3f} {}\n",
      site.domain, kNetworks[client % std::size(kNetworks)], 1 + (client >> 8) % 254,
      fmt::gmtime(time.time_since_epoch().count()), path, status, bytes, referer, user_agent,
      chance() * (hit ? 0.02 : 0.4), hit ? "HIT" : "MISS");
}

std::string Traffic::owners_json() {
  std::string json;
  for (const Site& site : kSites) {
    json += fmt::format(R"({}"{}": "{}")", json.empty() ? "{" : ", ", site.domain, site.owner);
  }
  return json + "}";
}

}  // namespace edgetop::demo
