#pragma once

// Boost 1.74 uses std::exchange without including it.
#include <utility>

// Only what the coroutines need: all of Asio takes long to compile.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>

#include "service/net/event_loop.h"

namespace edgetop::net {

namespace asio = boost::asio;

template <typename T = void>
using Task = asio::awaitable<T>;
using Timeout = std::chrono::milliseconds;

// Runs it on the loop's thread. What it throws leaves io_context::run.
void spawn(asio::io_context& context, Task<> task);

// Lets coroutines of one thread sleep until they are woken. It must outlive its sleepers.
class Signal {
 public:
  explicit Signal(asio::io_context& context);

  // A Signal has either one sleeper with a timeout, or any number without.
  Task<> wait(Timeout timeout);
  Task<> wait();
  // Wakes those that sleep now.
  void notify();

 private:
  asio::steady_timer timer_;
};

}  // namespace edgetop::net
