#include "agent/monitor/routes.h"

#include "service/metrics/exposition.h"

namespace edgetop::agent {
namespace {

http::Response metrics_of(const Counters& counters) {
  Exposition metrics("edgetop_agent");
#define COUNTER(name, help) metrics.counter(#name, help, counters.name);
#define GAUGE(name, help) metrics.gauge(#name, help, counters.name);
#include "agent/counters.def"
#undef GAUGE
#undef COUNTER
  return metrics.response();
}

http::Response answer(const http::Request& request, const Counters& counters) {
  if (request.path != "/metrics" && request.path != "/healthz") {
    return http::error_response(404,
                                "an agent serves only /metrics and /healthz; boards are the aggregator's");
  }
  if (request.method != "GET") {
    http::Response refusal = http::error_response(405, "use GET");
    refusal.headers.emplace_back("Allow", "GET, HEAD");
    return refusal;
  }
  if (request.path == "/metrics") return metrics_of(counters);
  return {.content_type = "application/json", .body = "{\"status\":\"ok\"}\n"};
}

}  // namespace

http::Handler make_routes(const Counters& counters) {
  return [&counters](const http::Request& request, const http::Respond& respond) {
    respond(answer(request, counters));
  };
}

}  // namespace edgetop::agent
