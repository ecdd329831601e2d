#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <stdexcept>
#include <string>

#include "protocol/wire/frame.h"
#include "service/descriptor.h"

namespace edgetop {

// A blocking socket on 127.0.0.1, to play a peer byte by byte. A wait of 30 s throws.
class TestSocket {
 public:
  static TestSocket connected_to(std::uint16_t port) {
    TestSocket socket(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback(port);
    check(::connect(socket.descriptor_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
    return socket;
  }
  static TestSocket listening() {
    TestSocket socket(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback(0);
    check(::bind(socket.descriptor_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
    check(::listen(socket.descriptor_.get(), 16));
    return socket;
  }

  TestSocket accept() const { return TestSocket(::accept(descriptor_.get(), nullptr, nullptr)); }
  std::uint16_t port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    check(::getsockname(descriptor_.get(), reinterpret_cast<sockaddr*>(&address), &size));
    return ntohs(address.sin_port);
  }

  // Whether the peer still listens.
  bool send(std::string_view bytes) const {
    return ::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  // Fewer only if the connection ends.
  std::string read(std::size_t size) const {
    std::string bytes(size, '\0');
    const ssize_t got = ::recv(descriptor_.get(), bytes.data(), size, MSG_WAITALL);
    if (got < 0 && errno == ECONNRESET) return "";
    bytes.resize(check(got));
    return bytes;
  }
  std::string read_to_end() const {
    std::string bytes;
    for (std::string piece; !(piece = read(4096)).empty();) bytes += piece;
    return bytes;
  }
  std::string read_frame() const {
    const std::string header = read(wire::kHeaderBytes);
    return header + read(wire::payload_size(header));
  }

 private:
  explicit TestSocket(int descriptor) : descriptor_(descriptor) {
    const timeval patience{.tv_sec = 30};
    check(::setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience));
  }
  static sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  }
  static std::size_t check(ssize_t result) {
    if (result < 0) throw std::runtime_error("test socket: " + last_system_error());
    return static_cast<std::size_t>(result);
  }

  Descriptor descriptor_;
};

}  // namespace edgetop
