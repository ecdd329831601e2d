#include <zlib.h>

#include <random>

#include "service/files.h"
#include "tests/agent/tailer/tailing.h"

namespace edgetop::agent {
namespace {

// Two servers write and are rotated, a step at a time, while the agent reads, sleeps and crashes.
class Model : public Tailing, public testing::WithParamInterface<int> {
 public:
  struct Server {
    std::string log;
    Descriptor file;
    std::string unflushed;
    int generations = 0;
    std::vector<std::function<void()>> rotation;  // the steps that are left, last first
    bool may_write = true;
  };

  int below(int limit) { return static_cast<int>(random() % limit); }

  void write_some(Server& server) {
    if (!server.may_write) return;
    server.unflushed += lines(below(4) == 0 ? below(300) : below(4));
    const int kept = below(3) == 0 ? below(20) : 0;
    const std::size_t size = server.unflushed.size() - std::min<std::size_t>(kept, server.unflushed.size());
    write(server.file, server.unflushed.substr(0, size));
    server.unflushed.erase(0, size);
  }
  static void flush(Server& server) { write(server.file, std::exchange(server.unflushed, "")); }

  void shift_generations(Server& server) {
    for (int age = server.generations++; age > 0; --age) {
      std::string name = fmt::format("{}.{}", server.log, age);
      const char* ending = std::filesystem::exists(path(name)) ? "" : ".gz";
      rename(name + ending, fmt::format("{}.{}{}", server.log, age + 1, ending));
    }
  }

  void gzip(const std::string& name) {
    const std::string text = read_file(path(name));
    gzFile archive = gzopen(path(name + ".gz").c_str(), "wb1");
    gzwrite(archive, text.data(), text.size());
    gzclose(archive);
  }

  void plan_rotation(Server& server) {
    const std::string rotated = server.log + ".1";
    auto& steps = server.rotation;
    steps.emplace_back([&] { shift_generations(server); });
    if (below(2) == 0) {
      steps.emplace_back([&, rotated] { rename(server.log, rotated); });
      steps.emplace_back([&] { append(server.log, ""); });
      steps.emplace_back([&] {
        flush(server);
        server.file = writer(server.log);
      });
    } else {
      // Lines written between the copy and the truncation are lost to any reader.
      steps.emplace_back([&, rotated] {
        flush(server);
        server.may_write = false;
        append(rotated, read_file(path(server.log)).substr(0, below(3000)));
      });
      steps.emplace_back([&, rotated] { write(writer(rotated, 0), read_file(path(server.log))); });
      steps.emplace_back([&] {
        truncate(server.log);
        server.may_write = true;
      });
    }
    if (below(2) == 0) {
      steps.emplace_back([&, rotated] { append(rotated + ".gz", ""); });
      steps.emplace_back([&, rotated] { gzip(rotated); });
      steps.emplace_back([&, rotated] { remove(rotated); });
    }
    std::ranges::reverse(steps);
  }

  static void rotate_a_step(Server& server) {
    server.rotation.back()();
    server.rotation.pop_back();
  }

  void act_as_agent() {
    const int choice = below(10);
    if (!input) {
      if (choice < 2) start();
    } else if (choice < 6) {
      now += std::chrono::milliseconds(below(3000));
      for (int reads = below(4); reads > 0; --reads) step();
    } else if (choice < 9) {
      commit();
    } else {
      crash();
    }
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
};

TEST_P(Model, EachLineIsCountedOnce) {
  std::array<Server, 2> servers = {Server{"a.log", writer("a.log")}, Server{"b.log", writer("b.log")}};
  follow(below(2) == 0 ? "*.log" : "*");
  commit();
  const int agent_share = 1 + below(12);
  for (int turn = 0; turn < 400; ++turn) {
    Server& server = servers.at(below(2));
    const int choice = below(5 + agent_share);
    if (choice < 2) {
      write_some(server);
    } else if (choice >= 5) {
      act_as_agent();
    } else if (server.rotation.empty()) {
      plan_rotation(server);
    } else {
      rotate_a_step(server);
    }
  }
  for (Server& server : servers) {
    while (!server.rotation.empty()) rotate_a_step(server);
    flush(server);
  }
  if (!input) start();
  run(Duration{15});
  EXPECT_TRUE(exact(written.size()));
  EXPECT_EQ(rejected, 0);
  EXPECT_EQ(counters.input_gaps, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Model, testing::Range(0, 60));

}  // namespace
}  // namespace edgetop::agent
