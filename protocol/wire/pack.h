#pragma once

#include <string>
#include <string_view>

#include "protocol/wire/messages.h"

// Messages as msgpack, which is the payload of a frame before compression.
namespace edgetop::wire {

inline constexpr std::size_t kMaxNesting = 16;
inline constexpr std::size_t kMaxValues = std::size_t{8} << 20;
// A short message can name one long key many times, so what it becomes in memory has its own limit.
inline constexpr std::size_t kMaxDecodedBytes = std::size_t{256} << 20;

std::string pack(const FromAgent& message);
std::string pack(const FromAggregator& message);

// Both throw Error for bytes that are no message, or pass a limit.
void unpack(std::string_view bytes, FromAgent& message);
void unpack(std::string_view bytes, FromAggregator& message);

}  // namespace edgetop::wire
