#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace edgetop {

// Repeats a step on a thread of its own until it is destroyed. The step returns whether there is
// more to do at once; otherwise a pause follows. One that throws ends the process with status 1.
std::jthread start_worker(const char* thread_name, std::chrono::milliseconds pause,
                          std::function<bool()> step);

}  // namespace edgetop
