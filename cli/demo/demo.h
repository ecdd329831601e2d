#pragma once

#include <cstdint>

namespace edgetop::demo {

// Prints boards of a fleet that it starts, then removes it. Both end early and tidily on SIGINT, SIGTERM
// and SIGHUP, which they leave blocked, and throw Error if a daemon fails.
void show();
// Keeps the fleet and its traffic running until a signal. Port 0 is any that is free.
void serve(std::uint16_t port, bool with_tokens);

}  // namespace edgetop::demo
