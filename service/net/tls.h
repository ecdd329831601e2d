#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

namespace boost::asio::ssl {
class context;
}

// TLS 1.2 or later. Whatever reads a file throws UsageError naming it and the cause.
namespace edgetop::net {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

// Trusts the certificates of `ca`, or the system's if that is empty.
TlsContext client_tls(const std::filesystem::path& ca);

// A server's certificate chain and key. Any thread may call.
class ServerTls {
 public:
  ServerTls(std::filesystem::path certificate, std::filesystem::path key);

  // Reads both files again, for new connections. If it throws, the old ones stay.
  void reload();
  TlsContext context() const;

 private:
  const std::filesystem::path certificate_;
  const std::filesystem::path key_;
  mutable std::mutex mutex_;
  TlsContext context_;
};

}  // namespace edgetop::net
