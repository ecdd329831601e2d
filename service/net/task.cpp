#include "service/net/task.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace edgetop::net {

void spawn(asio::io_context& context, Task<> task) {
  asio::co_spawn(context, std::move(task), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
}

Signal::Signal(asio::io_context& context) : timer_(context, asio::steady_timer::time_point::max()) {}

Task<> Signal::wait(Timeout timeout) {
  timer_.expires_after(timeout);
  co_await wait();
}

Task<> Signal::wait() {
  boost::system::error_code woken;
  co_await timer_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
}

void Signal::notify() { timer_.cancel(); }

}  // namespace edgetop::net
