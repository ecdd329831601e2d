#include "agent/monitor/routes.h"

namespace edgetop::agent {
namespace {

http::Response metrics_of(const Counters& counters, const MoreMetrics& more_metrics) {
  Exposition metrics("edgetop_agent");
#define COUNTER(name, help) metrics.counter(#name, help, counters.name);
#define GAUGE(name, help) metrics.gauge(#name, help, counters.name);
#include "agent/counters.def"
#undef GAUGE
#undef COUNTER
  if (more_metrics) more_metrics(metrics);
  return metrics.response();
}

http::Response answer(const http::Request& request, const Counters& counters,
                      const MoreMetrics& more_metrics) {
  if (request.path != "/metrics" && request.path != "/healthz") {
    return http::error_response(404,
                                "an agent serves only /metrics and /healthz; boards are the aggregator's");
  }
  if (request.method != "GET") {
    http::Response refusal = http::error_response(405, "use GET");
    refusal.headers.emplace_back("Allow", "GET, HEAD");
    return refusal;
  }
  if (request.path == "/metrics") return metrics_of(counters, more_metrics);
  return {.content_type = "application/json", .body = "{\"status\":\"ok\"}\n"};
}

}  // namespace

http::Handler make_routes(const Counters& counters, MoreMetrics more_metrics) {
  return [&counters, more_metrics = std::move(more_metrics)](const http::Request& request,
                                                             const http::Respond& respond) {
    respond(answer(request, counters, more_metrics));
  };
}

}  // namespace edgetop::agent
