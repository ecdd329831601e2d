#pragma once

#include "aggregator/config/config.h"

namespace edgetop::aggregator {

// Runs an aggregator until SIGTERM or SIGINT. Call it before any thread is started.
void run_daemon(const Config& config);

}  // namespace edgetop::aggregator
