#pragma once

#include "agent/config/config.h"

namespace edgetop::agent {

// Runs an agent until SIGTERM or SIGINT. Call it before any thread is started.
void run_daemon(const Config& config);

}  // namespace edgetop::agent
