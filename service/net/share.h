#pragma once

#include <cstddef>

namespace edgetop::net {

// Part of a limited total, such as open connections, for as long as it lives.
class Share {
 public:
  Share(std::size_t& total, std::size_t amount) : total_(total), amount_(amount) { total_ += amount_; }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { total_ -= amount_; }

 private:
  std::size_t& total_;
  std::size_t amount_;
};

}  // namespace edgetop::net
