#pragma once

#include <atomic>
#include <cstdint>

namespace edgetop::agent {

// What an agent reports of itself. Any thread may read and write.
struct Counters {
#define COUNTER(name, help) std::atomic<std::uint64_t> name{0};  // NOLINT(bugprone-macro-parentheses)
#define GAUGE COUNTER
#include "agent/counters.def"
#undef GAUGE
#undef COUNTER
};

}  // namespace edgetop::agent
