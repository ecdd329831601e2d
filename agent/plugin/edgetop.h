/* libedgetop: hands a server's requests to edgetop-agent through shared memory.
 * The functions and structs here are frozen; anything new travels in `fields`. */
#ifndef EDGETOP_H
#define EDGETOP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raw bytes, not escaped and not terminated. Size 0 means absent. */
typedef struct edgetop_text {
  const char* data;
  size_t size;
} edgetop_text;

/* A value for the plan's key `$NAME`. `name` comes without the `$`. */
typedef struct edgetop_field {
  edgetop_text name;
  edgetop_text value;
} edgetop_field;

/* One finished request. Zero it, then set what you know. */
typedef struct edgetop_request {
  int64_t time; /* when the response ended, in Unix seconds; 0 means now */
  uint64_t body_bytes;
  uint64_t sent_bytes; /* with headers; 0 means the same as body_bytes */
  uint32_t duration_ms;
  uint16_t status;
  edgetop_text host;         /* the agent drops the port and folds the case */
  edgetop_text method;       /* "GET" */
  edgetop_text target;       /* "/a.jpg?w=100" */
  edgetop_text request_line; /* "GET /a.jpg?w=100 HTTP/1.1", instead of method and target */
  edgetop_text client;       /* the peer's address, as text */
  edgetop_text forwarded_for;
  edgetop_text referer;
  edgetop_text user_agent;
  edgetop_text cache_status; /* "HIT" */
  const edgetop_field* fields;
  size_t field_count;
} edgetop_request;

/* Belongs to one thread at a time. Once it has recorded, it must not cross a fork(). */
typedef struct edgetop_writer edgetop_writer;

/* The ring at `path` need not exist yet. Returns NULL only when memory is short. */
edgetop_writer* edgetop_open(const char* path);

/* Copies the request into the ring. Never waits or allocates. The first call of each second makes
 * a few system calls to find the ring, or to see that it is still there; the others make none.
 * Returns 0, or an errno value that says why the request was dropped. Drops are counted, and
 * reach the agent as soon as there is a ring.
 *   ENOBUFS   the lane is full          EBUSY   every lane has a writer
 *   EMSGSIZE  over 64 KiB, or a lane    EPROTO  the file is no ring of this version
 *   others    from open(2) or mmap(2), such as ENOENT and EACCES */
int edgetop_record(edgetop_writer* writer, const edgetop_request* request);

/* Frees the writer and its lane. What it recorded stays in the ring. NULL is allowed. */
void edgetop_close(edgetop_writer* writer);

/* Optional, for a SIGBUS handler. The agent never shortens a ring, but if someone else does, the
 * next record faults. If `address` (si_addr) is in this writer's ring, this returns 1 and the
 * handler may return: the writer will look for a new ring. Otherwise it returns 0. */
int edgetop_recover(edgetop_writer* writer, const void* address);

#ifdef __cplusplus
}
#endif

#endif
