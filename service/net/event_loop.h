#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace boost::asio {
class io_context;
}

namespace edgetop::net {

// One thread that runs sockets, timers and tasks. A task that throws ends the process with status 1,
// since nothing can be said of the state that it left.
class EventLoop {
 public:
  EventLoop();
  // Stops it, and destroys the tasks and coroutines that are left.
  ~EventLoop();

  void start(const char* thread_name);
  // Waits for the running task. No other runs after it.
  void stop();

  // Any thread may call these.
  void post(std::function<void()> task);
  void every(std::chrono::milliseconds pause, std::function<void()> task);

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
  std::thread thread_;
};

}  // namespace edgetop::net
