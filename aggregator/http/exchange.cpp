#include "aggregator/http/exchange.h"

#include <xxhash.h>

#include "aggregator/web/assets.h"
#include "service/log.h"

namespace edgetop::aggregator {
namespace {

std::string tag_of(std::string_view body) {
  const XXH128_hash_t hash = XXH3_128bits(body.data(), body.size());
  return fmt::format("\"{:016x}{:016x}\"", hash.high64, hash.low64);
}

http::Response response_to(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    return http::error_response(400, error.what());
  } catch (const Forbidden& error) {
    return http::error_response(403, error.what());
  } catch (const NotFound& error) {
    return http::error_response(404, error.what());
  } catch (const Busy& error) {
    http::Response response = http::error_response(503, error.what());
    response.headers.emplace_back("Retry-After", "1");
    return response;
  } catch (const std::exception& error) {
    // The cause may name files and other customers.
    log::error("cannot answer an HTTP request: {}", error.what());
    return http::error_response(500, "the aggregator failed; its log has the cause");
  }
}

}  // namespace

Exchange::Exchange(const http::Request& request, http::Respond respond)
    : respond_(std::move(respond)), known_tags_(http::find(request.headers, "if-none-match").value_or("")) {}

void Exchange::send(http::Response response) const {
  response.headers.insert(response.headers.end(),
                          {{"Content-Security-Policy", std::string(web::kContentSecurityPolicy)},
                           {"X-Content-Type-Options", "nosniff"},
                           {"Referrer-Policy", "no-referrer"},
                           {"Cross-Origin-Resource-Policy", "same-origin"},
                           {"Cache-Control", "private, no-cache"},
                           {"Vary", "Authorization"}});
  if (response.status == 200 && !response.more) {
    std::string tag = tag_of(response.body);
    if (known_tags_ == "*" || known_tags_.find(tag) != std::string::npos) {
      response.status = 304;
      response.body.clear();
    }
    response.headers.emplace_back("ETag", std::move(tag));
  }
  respond_(std::move(response));
}

void Exchange::send_json(std::string body) const {
  send({.content_type = "application/json", .body = std::move(body += '\n')});
}

void Exchange::fail(const std::exception_ptr& error) const { send(response_to(error)); }

}  // namespace edgetop::aggregator
