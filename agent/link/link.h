#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "protocol/wire/messages.h"

namespace edgetop::agent {

// The agent's half of one connection, without the socket. Called on the link's thread only.
class Conversation {
 public:
  virtual ~Conversation() = default;
  virtual wire::Progress progress() = 0;
  // The reply, if the message has one. May take seconds. Throwing closes the connection.
  virtual std::optional<wire::FromAgent> receive(wire::FromAggregator message) = 0;
};

struct LinkConfig {
  std::string address;  // host:port
  wire::Hello hello;
  bool tls = false;
  std::filesystem::path ca;  // empty for the system's
  std::chrono::milliseconds progress_every{3000};
  // An aggregator that sends or takes nothing for so long is given up.
  std::chrono::milliseconds timeout{60'000};
};

// Keeps a connection to one aggregator on a thread of its own, reconnecting with back-off.
class Link {
 public:
  // `converse` is called for each new connection. Throws UsageError for a bad address or CA.
  Link(LinkConfig config, std::function<std::unique_ptr<Conversation>()> converse);
  ~Link();

  // Any thread may call these.
  void send_progress();
  // For later connections: takes this token, and reads the CA again. Throws UsageError.
  void reload(std::string token);
  bool connected() const;
  std::uint64_t bytes_sent() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace edgetop::agent
