#pragma once

#include <string>
#include <vector>

#include "aggregator/redis/stream.h"

struct redisReader;

namespace edgetop::aggregator {

using RedisCommand = std::vector<std::string>;

// A signed-in connection. Every call throws Error, for an error reply too; it is useless afterwards.
class RedisClient {
 public:
  RedisClient(const RedisConfig& config, SSL_CTX* trust, std::stop_token stop);

  // Sends them all at once, and returns the last reply as text: empty for nil.
  std::string run(const std::vector<RedisCommand>& commands);
  std::string run_one(RedisCommand command);

 private:
  std::string next_reply();

  RedisStream stream_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace edgetop::aggregator
