#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace edgetop::net {

struct Endpoint {
  std::string host;  // a name or an address, without brackets
  std::uint16_t port = 0;

  // "host:port" or "[v6]:port". Throws UsageError with an example.
  static Endpoint parse(std::string_view text, std::optional<std::uint16_t> default_port = {});
  std::string text() const;
  // `localhost`, 127.0.0.0/8 or ::1.
  bool is_loopback() const;

  bool operator==(const Endpoint&) const = default;
};

}  // namespace edgetop::net
