// Describes an nginx request with the values that an access log would show. It reads nginx's structs
// where it can, since looking up a variable costs more than the whole record.
#ifndef EDGETOP_NGINX_REQUEST_H
#define EDGETOP_NGINX_REQUEST_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "edgetop.h"

static const edgetop_text absent = {NULL, 0};

static ngx_inline edgetop_text text_of(ngx_str_t string) {
  return (edgetop_text){(const char*)string.data, string.len};
}

static ngx_inline edgetop_text header_text(const ngx_table_elt_t* header) {
  return header != NULL ? text_of(header->value) : absent;
}

static edgetop_text variable_text(ngx_http_request_t* r, ngx_int_t index) {
  const ngx_http_variable_value_t* value = ngx_http_get_flushed_variable(r, (ngx_uint_t)index);
  if (value == NULL || value->not_found) return absent;
  return (edgetop_text){(const char*)value->data, value->len};
}

static ngx_inline edgetop_text host_of(ngx_http_request_t* r) {
  if (r->headers_in.server.len != 0) return text_of(r->headers_in.server);
  const ngx_http_core_srv_conf_t* server = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
  return text_of(server->server_name);
}

static ngx_inline ngx_uint_t status_of(const ngx_http_request_t* r) {
  if (r->err_status != 0) return r->err_status;
  if (r->headers_out.status != 0) return r->headers_out.status;
  return r->http_version == NGX_HTTP_VERSION_9 ? 9 : 0;
}

static ngx_inline edgetop_text cache_status_of(const ngx_http_request_t* r) {
#if (NGX_HTTP_CACHE)
  if (r->upstream != NULL && r->upstream->cache_status != 0) {
    return text_of(ngx_http_cache_status[r->upstream->cache_status - 1]);
  }
#endif
  return absent;
}

static ngx_inline int is_forwarded(const ngx_http_request_t* r) {
#if (nginx_version >= 1023000)
  return r->headers_in.x_forwarded_for != NULL;
#else
  return r->headers_in.x_forwarded_for.nelts != 0;
#endif
}

// Sets all but the fields. `forwarded_for` is the index of $http_x_forwarded_for.
static ngx_inline void describe(ngx_http_request_t* r, ngx_int_t forwarded_for, edgetop_request* request) {
  const ngx_time_t* now = ngx_timeofday();
  const ngx_msec_int_t ms = (now->sec - r->start_sec) * 1000 + (ngx_msec_int_t)(now->msec - r->start_msec);
  const off_t body = r->connection->sent - (off_t)r->header_size;

  request->time = now->sec;
  request->duration_ms = (uint32_t)ngx_max(ms, 0);
  request->body_bytes = (uint64_t)ngx_max(body, 0);
  request->sent_bytes = (uint64_t)r->connection->sent;
  request->status = (uint16_t)status_of(r);
  request->host = host_of(r);
  request->method = absent;
  request->target = absent;
  request->request_line = text_of(r->request_line);
  request->client = text_of(r->connection->addr_text);
  request->referer = header_text(r->headers_in.referer);
  request->user_agent = header_text(r->headers_in.user_agent);
  request->cache_status = cache_status_of(r);
  request->forwarded_for = is_forwarded(r) ? variable_text(r, forwarded_for) : absent;
}

#endif
