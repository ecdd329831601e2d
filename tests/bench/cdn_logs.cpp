// Writes the reference workload: one nginx access log per edge node, plus owners.json.
// The same arguments always give the same bytes.
//
//   cdn_logs DIR LINES [NODES=1] [SEED=1] [START_EPOCH=1767225600] [SECONDS=3600] [URL_SKEW=1.0]
//
// With `-` for DIR, the lines of all nodes go to standard output and no file is written.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr std::uint64_t kDomains = 2'000;
constexpr std::uint64_t kUsers = 300;
constexpr std::uint64_t kLargestCatalogue = 20'000'000;
constexpr std::uint64_t kReferers = 500'000;
constexpr std::uint64_t kUserAgents = 50'000;
constexpr std::uint64_t kClients = 2'000'000;

std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}
  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }
  std::uint64_t below(std::uint64_t n) { return next() % n; }

  // A rank in [0, n) from the continuous power law with the given exponent.
  std::uint64_t zipf(std::uint64_t n, double skew) {
    const double u = static_cast<double>(next() >> 11) * 0x1p-53;
    const double top = static_cast<double>(n + 1);
    const double x =
        skew == 1.0 ? std::pow(top, u) : std::pow(1 + u * (std::pow(top, 1 - skew) - 1), 1 / (1 - skew));
    return std::min(static_cast<std::uint64_t>(x), n) - 1;
  }

 private:
  std::uint64_t state_;
};

template <typename... Args>
std::string format(const char* pattern, Args... args) {
  char text[512];
  return {text, static_cast<std::size_t>(std::snprintf(text, sizeof text, pattern, args...))};
}

std::string domain_name(std::uint64_t domain) {
  constexpr const char* kPrefixes[] = {"img", "static", "video", "dl", "cdn"};
  return format("%s%lu.example.com", kPrefixes[domain % 5], domain);
}

std::string path_of(std::uint64_t object) {
  constexpr const char* kFolders[] = {"assets/js", "images/products", "vod/hls/1080p", "download"};
  constexpr const char* kEndings[] = {"js", "jpg", "ts", "zip"};
  return format("/%s/%lu/%02lu/%016lx.%s", kFolders[object % 4], 2020 + (object >> 8) % 6,
                1 + (object >> 16) % 12, object, kEndings[object % 4]);
}

std::uint64_t size_of(std::uint64_t object) {  // log-uniform, 256 B to 16 MiB
  return static_cast<std::uint64_t>(std::exp2(8 + static_cast<double>((object >> 32) % 16'000) / 1000));
}

std::string referer_of(std::uint64_t rank) {
  const std::uint64_t page = mix(rank + 7);
  return format("https://www.site%lu.example.org/articles/%lu.html", page % 5'000, rank);
}

std::string user_agent_of(std::uint64_t rank) {
  constexpr const char* kSystems[] = {"Windows NT 10.0; Win64; x64", "Linux; Android 14; K",
                                      "Macintosh; Intel Mac OS X 10_15_7", "X11; Linux x86_64"};
  return format("Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%lu.0.%lu.%lu Safari/537.36",
                kSystems[rank % 4], 100 + rank % 40, 4'000 + rank / 40, mix(rank) % 200);
}

std::string time_local(std::time_t when) {
  char text[32];
  return {text, std::strftime(text, sizeof text, "%d/%b/%Y:%H:%M:%S +0000", std::gmtime(&when))};
}

std::string line_at(const std::string& time, double url_skew, Random& random) {
  const std::uint64_t domain = random.zipf(kDomains, 1.1);
  const std::uint64_t catalogue = 1'000 + kLargestCatalogue / (domain + 1);
  const std::uint64_t object = mix(domain << 32 | random.zipf(catalogue, url_skew));
  std::string target = path_of(object);
  if (random.below(10) < 3) {
    const std::uint64_t signature = random.next();
    target += format("?t=%lu&sign=%016lx", signature % 1'000'000'000, signature);
  }

  const std::uint64_t luck = random.below(100);
  const int status = luck < 84 ? 200 : luck < 90 ? 206 : luck < 96 ? 304 : luck < 99 ? 404 : 502;
  const std::uint64_t bytes = status == 200   ? size_of(object)
                              : status == 206 ? random.below(size_of(object))
                              : status == 304 ? 0
                                              : 153;
  const std::uint64_t client = mix(random.zipf(kClients, 0.8));
  const std::string referer = random.below(4) == 0 ? "-" : referer_of(random.zipf(kReferers, 1.0));
  const std::string user_agent = user_agent_of(random.zipf(kUserAgents, 1.2));
  const std::uint64_t milliseconds = random.zipf(5'000, 1.2);
  const char* cache = random.below(10) == 0 ? "MISS" : "HIT";

  return format("%s 10.%lu.%lu.%lu - - [%s] \"GET %s HTTP/1.1\" %d %lu \"%s\" \"%s\" %lu.%03lu %s\n",
                domain_name(domain).c_str(), client & 255, (client >> 8) & 255, (client >> 16) & 255,
                time.c_str(), target.c_str(), status, bytes, referer.c_str(), user_agent.c_str(),
                milliseconds / 1000, milliseconds % 1000, cache);
}

void write_owners(const std::filesystem::path& file) {
  std::ofstream out(file);
  for (std::uint64_t domain = 0; domain < kDomains; ++domain) {
    out << (domain == 0 ? "{\n" : ",\n") << "  \"" << domain_name(domain) << "\": \"customer"
        << mix(domain) % kUsers << '"';
  }
  out << "\n}\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("usage: cdn_logs DIR LINES [NODES] [SEED] [START_EPOCH] [SECONDS] [URL_SKEW]\n", stderr);
    return 2;
  }
  const auto number = [&](int at, std::uint64_t otherwise) {
    return at < argc ? std::strtoull(argv[at], nullptr, 10) : otherwise;
  };
  const std::filesystem::path folder = argv[1];
  const std::uint64_t lines = number(2, 0);
  const std::uint64_t start = number(5, 1'767'225'600);
  const std::uint64_t seconds = number(6, 3'600);
  const double url_skew = argc > 7 ? std::atof(argv[7]) : 1.0;
  Random random(number(4, 1));

  const std::uint64_t node_count = number(3, 1);
  if (node_count == 0) {
    std::fputs("cdn_logs: NODES must be at least 1\n", stderr);
    return 2;
  }
  std::ios::sync_with_stdio(false);
  std::vector<std::ofstream> files;
  if (folder != "-") {
    std::filesystem::create_directories(folder);
    write_owners(folder / "owners.json");
    for (std::uint64_t node = 0; node < node_count; ++node) {
      files.emplace_back(folder / format("edge-%03lu.log", node));
    }
  }

  std::uint64_t written = 0;
  for (std::uint64_t second = 0; second < seconds; ++second) {
    const std::string time = time_local(static_cast<std::time_t>(start + second));
    for (; written < lines * (second + 1) / seconds; ++written) {
      const std::string line = line_at(time, url_skew, random);
      const std::uint64_t node = random.below(node_count);
      (files.empty() ? std::cout : files[node]) << line;
    }
  }
  for (std::ofstream& file : files) {
    if (file.flush()) continue;
    std::perror("cdn_logs: cannot write a log");
    return 1;
  }
  return std::cout.flush() ? 0 : 1;
}
