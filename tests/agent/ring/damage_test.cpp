#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "agent/plugin/ring_layout.h"
#include "tests/agent/ring/ring_rig.h"

namespace edgetop::agent {
namespace {

std::string random_bytes(std::mt19937& random, std::size_t size) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

template <typename Work>
int status_of_child(const Work& work) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(work());
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_F(RingTest, AWriterKilledInMidRecordPublishesNothingAndFreesItsLane) {
  config.lanes = 1;
  start();
  const int status = status_of_child([&] {
    Writer writer(config.path);
    writer.record("/whole");
    // The copy faults at the user agent, with the head and the target already in the lane.
    std::signal(SIGSEGV, [](int) { std::raise(SIGKILL); });
    const auto* unreadable =
        static_cast<char*>(::mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
    return writer.record({.time = kNewYear, .target = text("/half"), .user_agent = {unreadable, 100}});
  });
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
  drain();
  EXPECT_EQ(Writer(config.path).record("/next"), 0);
  drain();
  EXPECT_THAT(got.paths, testing::ElementsAre("/whole", "/next"));
  EXPECT_EQ(got.rejected + counters.input_errors, 0);
}

TEST_F(RingTest, ARingFullOfRandomBytesIsReportedAndReplaced) {
  std::mt19937 random(1);
  start();
  Writer writer(config.path);
  writer.record("/lost");
  overwrite(0, random_bytes(random, std::filesystem::file_size(config.path)));
  drain();
  EXPECT_EQ(counters.input_errors, 1);
  EXPECT_EQ(writer.record("/after"), 0);
  drain();
  EXPECT_THAT(got.paths, testing::ElementsAre("/after"));
  EXPECT_EQ(got.dropped, 0);
}

TEST_F(RingTest, ARingCutShortKillsNeitherSide) {
  start();
  const int status = status_of_child([&] {
    static Writer writer(config.path);
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t* info, void*) {
      if (edgetop_recover(writer.get(), info->si_addr) == 0) std::abort();
    };
    ::sigaction(SIGBUS, &action, nullptr);
    writer.record("/a");
    std::filesystem::resize_file(config.path, 0);
    return writer.record("/b");
  });
  ASSERT_TRUE(WIFEXITED(status));
  EXPECT_EQ(WEXITSTATUS(status), EPROTO);
  commit();
  drain();
  EXPECT_EQ(Writer(config.path).record("/after"), 0);
  drain();
  EXPECT_THAT(got.paths, testing::ElementsAre("/after"));
}

TEST_F(RingTest, ADamagedRecordCostsOnlyWhatItsLaneHeld) {
  config.lanes = 1;
  start();
  Writer writer(config.path);
  writer.record("/damaged");
  overwrite(ring_lane_offset(1) + offsetof(ring_record, text_sizes), "\xff\xff");
  drain();
  writer.record("/after");
  drain();
  EXPECT_THAT(got.paths, testing::ElementsAre("/after"));
  EXPECT_EQ(got.rejected, 1);
}

TEST_F(RingTest, BothSidesRecoverFromDamageAnywhere) {
  std::mt19937 random(2);
  wanted.variables = {"$id", "$request_time"};
  const edgetop_field field{text("id"), text("7")};
  for (int trial = 0; trial < 300; ++trial) {
    config.path = folder / std::to_string(trial);
    config.lanes = 1;
    saved.reset();
    start();
    std::optional<Writer> writer(config.path);
    const auto write_some = [&] {
      for (int i = 0; i < 20; ++i) {
        writer->record({.time = kNewYear, .target = text("/a"), .fields = &field, .field_count = 1});
      }
    };
    write_some();
    // The header, the lanes' counters and marks, and the records.
    const std::uint64_t page = random() % 4;
    const std::uint64_t within = page == 3 ? random() % 1400 : random() % 3 * 128 + random() % 40;
    overwrite(page * RING_PAGE + within, random_bytes(random, 1 + random() % 16));
    for (int round = 0; round < 3; ++round) {
      now += Duration{1};
      drain();
      commit();
      write_some();
    }
    writer.emplace(config.path);
    drain();
    EXPECT_EQ(writer->record("/after"), 0) << trial;
    drain();
    ASSERT_EQ(got.paths.back(), "/after") << trial;
    std::filesystem::remove(config.path);
  }
}

}  // namespace edgetop::agent
