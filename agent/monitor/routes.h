#pragma once

#include "agent/counters.h"
#include "service/http/server.h"
#include "service/metrics/exposition.h"

namespace edgetop::agent {

// Adds to /metrics what the counters do not hold, such as the state of each link.
using MoreMetrics = std::function<void(Exposition&)>;

// Answers /metrics and /healthz. The counters must outlive the handler.
http::Handler make_routes(const Counters& counters, MoreMetrics more_metrics = {});

}  // namespace edgetop::agent
