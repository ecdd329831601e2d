#pragma once

#include <deque>

#include "service/net/stream.h"

namespace edgetop::net {

// Frames over a Stream, for its loop's thread only. Make it with make_shared.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  // `timeout` is how long the peer may take nothing of what is sent.
  Channel(asio::io_context& context, Stream stream, Timeout timeout);

  // A whole frame. Throws Disconnected, also after `silence`, and Error for a bad header.
  Task<std::string> receive(std::size_t limit, Timeout silence);
  // Queues it. A failure closes the stream, and so shows in receive().
  void send(std::string frame);
  std::size_t queued_bytes() const { return queued_bytes_; }
  // Until the queue is written, or has failed.
  Task<> flush();

  Stream& stream() { return stream_; }

 private:
  static Task<> write_queue(std::shared_ptr<Channel> self);

  asio::io_context& context_;
  Stream stream_;
  Timeout timeout_;
  std::deque<std::string> queue_;
  std::size_t queued_bytes_ = 0;
  Signal flushed_;
};

}  // namespace edgetop::net
