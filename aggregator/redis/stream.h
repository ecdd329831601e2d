#pragma once

#include <openssl/types.h>

#include <memory>
#include <span>
#include <stop_token>
#include <string_view>

#include "aggregator/redis/config.h"

namespace edgetop::aggregator {

// What a RedisStream trusts; null without TLS. Throws UsageError if `ca` cannot be read.
std::shared_ptr<SSL_CTX> redis_trust(const RedisConfig& config);

// A blocking connection, plain or with TLS, which hiredis 0.14 lacks. Every call throws Error if it
// fails, after five silent seconds, or soon after a stop is requested. Its thread must block SIGPIPE.
class RedisStream {
 public:
  RedisStream(const net::Endpoint& server, SSL_CTX* trust, std::stop_token stop);

  void write(std::string_view bytes);
  // At least one byte.
  std::size_t read(std::span<char> into);

 private:
  template <typename Step>
  int complete(Step step);
  void start_tls(const std::string& host, SSL_CTX* trust);

  std::stop_token stop_;
  std::unique_ptr<BIO, void (*)(BIO*)> bio_;
  SSL* tls_ = nullptr;  // owned by bio_
};

}  // namespace edgetop::aggregator
