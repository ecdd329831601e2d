#include "service/net/channel.h"

#include "protocol/wire/frame.h"

namespace edgetop::net {

Channel::Channel(asio::io_context& context, Stream stream, Timeout timeout)
    : context_(context), stream_(std::move(stream)), timeout_(timeout), flushed_(context) {}

Task<std::string> Channel::receive(std::size_t limit, Timeout silence) {
  // The buffer grows with what arrives, not with what the header claims.
  std::string frame;
  while (frame.size() < wire::kHeaderBytes)
    co_await stream_.read(frame, wire::kHeaderBytes - frame.size(), silence);
  const std::size_t size = wire::kHeaderBytes + wire::payload_size(frame, limit);
  while (frame.size() < size) co_await stream_.read(frame, size - frame.size(), silence);
  co_return frame;
}

void Channel::send(std::string frame) {
  queued_bytes_ += frame.size();
  queue_.push_back(std::move(frame));
  if (queue_.size() == 1) spawn(context_, write_queue(shared_from_this()));
}

Task<> Channel::flush() {
  while (!queue_.empty()) co_await flushed_.wait();
}

Task<> Channel::write_queue(std::shared_ptr<Channel> self) {
  try {
    for (; !self->queue_.empty(); self->queue_.pop_front()) {
      co_await self->stream_.write(self->queue_.front(), self->timeout_);
      self->queued_bytes_ -= self->queue_.front().size();
    }
  } catch (const Disconnected& error) {
    self->stream_.close(error.what());
    self->queue_.clear();
    self->queued_bytes_ = 0;
  }
  self->flushed_.notify();
}

}  // namespace edgetop::net
