// The tailer's part of a manifest is refused, or means the same once it has been written and read again.
#include <cstdlib>

#include "agent/input/tail_position.h"

namespace {

using namespace edgetop::agent;

std::string rewritten(std::string_view bytes) {
  const TailPosition position = decode_position(bytes);
  std::vector<const LogState*> logs;
  logs.reserve(position.logs.size());
  for (const LogState& log : position.logs) logs.push_back(&log);
  std::vector<const LostLog*> lost;
  lost.reserve(position.lost.size());
  for (const LostLog& log : position.lost) lost.push_back(&log);
  return encode_position(position.sources, logs, lost);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes;
  try {
    bytes = rewritten({reinterpret_cast<const char*>(data), size});
  } catch (const edgetop::Error&) {
    return 0;
  }
  if (rewritten(bytes) != bytes) std::abort();
  return 0;
}
