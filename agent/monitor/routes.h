#pragma once

#include "agent/counters.h"
#include "service/http/server.h"

namespace edgetop::agent {

// Answers /metrics and /healthz. The counters must outlive the handler.
http::Handler make_routes(const Counters& counters);

}  // namespace edgetop::agent
