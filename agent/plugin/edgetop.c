// The ring's writer. It shares the file with other processes, so it keeps its own copy of all that
// decides an address: whatever the file comes to hold, it writes only inside its lane.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "edgetop.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "ring_layout.h"

_Static_assert(sizeof(struct ring_lane) == RING_PAGE, "a lane's counters fill one page");
_Static_assert(sizeof(struct ring_record) == 56, "the record's head has no padding");

struct edgetop_writer {
  struct ring_header* shared;  // the whole file, or NULL
  struct ring_header header;   // as it was when the file was mapped
  struct ring_lane* lane;      // set whenever `shared` is
  char* data;                  // NULL without a lane of its own
  uint64_t written;
  uint64_t offset;  // written % lane_bytes, without the division
  int fd;
  struct stat file;
  int error;          // why `data` is NULL
  int64_t last_time;  // of the previous request
  time_t last_look;   // by the clock
  uint64_t missed;    // drops that wait for a ring to be told to
  int64_t last_missed;
  char path[];
};

static void count_drops(struct ring_lane* lane, int64_t when, uint64_t count) {
  const uint64_t total = __atomic_load_n(&lane->dropped, __ATOMIC_RELAXED) + count;
  uint32_t slot = (uint32_t)when;
  for (int scale = 0; scale < RING_MARK_SCALES; ++scale, slot /= 60) {
    __atomic_store_n(&lane->marks[scale][slot % RING_MARKS], (uint64_t)when << 32 | (uint32_t)total,
                     __ATOMIC_RELAXED);
  }
  __atomic_fetch_add(&lane->dropped, count, __ATOMIC_RELEASE);
}

__attribute__((cold)) static int drop(edgetop_writer* writer, int64_t when, int error) {
  if (writer->shared != NULL) {
    count_drops(writer->lane, when, 1);
  } else {
    ++writer->missed;
    writer->last_missed = when;
  }
  return error;
}

static void detach(edgetop_writer* writer) {
  if (writer->shared == NULL) return;
  munmap(writer->shared, (size_t)writer->file.st_size);
  close(writer->fd);
  writer->shared = NULL;
  writer->data = NULL;
}

static int map_ring(edgetop_writer* writer) {
  struct ring_header* header = &writer->header;
  if (fstat(writer->fd, &writer->file) != 0) return errno;
  if (pread(writer->fd, header, sizeof *header, 0) != (ssize_t)sizeof *header ||
      !ring_header_fits(header, (uint64_t)writer->file.st_size) || header->live != header->id) {
    return EPROTO;
  }
  char* map = mmap(NULL, (size_t)writer->file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, writer->fd, 0);
  if (map == MAP_FAILED) return errno;
  writer->shared = (struct ring_header*)map;
  writer->lane = (struct ring_lane*)(map + ring_lane_offset(-1));
  return 0;
}

static int attach(edgetop_writer* writer) {
  writer->fd = open(writer->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (writer->fd < 0) return errno;
  const int error = map_ring(writer);
  if (error != 0) close(writer->fd);
  return error;
}

// The kernel frees the lock when its holder dies, however it dies.
static int claim_lane(edgetop_writer* writer) {
  char* map = (char*)writer->shared;
  // Starting somewhere else in each process spares a new worker the backlog of the one before it.
  const uint32_t first = (uint32_t)getpid();
  for (uint32_t tried = 0; tried < writer->header.lanes; ++tried) {
    const uint32_t lane = (first + tried) % writer->header.lanes;
    struct flock lock = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)ring_lane_offset(lane), .l_len = 1};
    if (fcntl(writer->fd, F_OFD_SETLK, &lock) != 0) continue;
    writer->lane = (struct ring_lane*)(map + ring_lane_offset(lane));
    writer->data = map + ring_data_offset(&writer->header, lane);
    writer->written = ring_padded(__atomic_load_n(&writer->lane->written, __ATOMIC_ACQUIRE));
    writer->offset = writer->written % writer->header.lane_bytes;
    return 0;
  }
  return EBUSY;
}

static int is_retired(const edgetop_writer* writer) {
  return writer->shared != NULL &&
         __atomic_load_n(&writer->shared->live, __ATOMIC_ACQUIRE) != writer->header.id;
}

static int is_replaced(const edgetop_writer* writer) {
  struct stat named;
  return writer->shared != NULL && stat(writer->path, &named) == 0 &&
         (named.st_ino != writer->file.st_ino || named.st_dev != writer->file.st_dev);
}

static void find_ring(edgetop_writer* writer) {
  if (is_retired(writer) || is_replaced(writer)) detach(writer);
  if (writer->shared == NULL && (writer->error = attach(writer)) != 0) return;
  if (writer->data == NULL) writer->error = claim_lane(writer);
  if (writer->missed != 0) count_drops(writer->lane, writer->last_missed, writer->missed);
  writer->missed = 0;
}

// Requests may come in any order of time, so only the clock decides when to look again.
__attribute__((cold)) static void look_if_due(edgetop_writer* writer, int64_t when) {
  const time_t now = time(NULL);
  if (now != writer->last_look || is_retired(writer)) {
    writer->last_look = now;
    find_ring(writer);
  }
  // A caller whose times stand still must find the ring too.
  writer->last_time = writer->data != NULL ? when : 0;
}

static uint64_t record_size(const edgetop_request* request) {
  uint64_t size = sizeof(struct ring_record) + request->host.size + request->method.size +
                  request->target.size + request->request_line.size + request->client.size +
                  request->forwarded_for.size + request->referer.size + request->user_agent.size +
                  request->cache_status.size;
  for (size_t i = 0; i < request->field_count; ++i) {
    size += sizeof(struct ring_field) + request->fields[i].name.size + request->fields[i].value.size;
  }
  return ring_padded(size);
}

static inline char* put(char* out, uint16_t* size, const edgetop_text* text) {
  *size = (uint16_t)text->size;
  return text->size == 0 ? out : mempcpy(out, text->data, text->size);
}

static void put_request(struct ring_record* record, const edgetop_request* request) {
  record->status = request->status;
  record->body_bytes = request->body_bytes;
  record->sent_bytes = request->sent_bytes;
  record->duration_ms = request->duration_ms;
  record->field_count = (uint16_t)request->field_count;
  uint16_t* sizes = record->text_sizes;
  char* out = (char*)(record + 1);
  out = put(out, &sizes[RING_HOST], &request->host);
  out = put(out, &sizes[RING_METHOD], &request->method);
  out = put(out, &sizes[RING_TARGET], &request->target);
  out = put(out, &sizes[RING_REQUEST_LINE], &request->request_line);
  out = put(out, &sizes[RING_CLIENT], &request->client);
  out = put(out, &sizes[RING_FORWARDED_FOR], &request->forwarded_for);
  out = put(out, &sizes[RING_REFERER], &request->referer);
  out = put(out, &sizes[RING_USER_AGENT], &request->user_agent);
  out = put(out, &sizes[RING_CACHE_STATUS], &request->cache_status);
  for (size_t i = 0; i < request->field_count; ++i) {
    struct ring_field field;
    char* start = out;
    out = put(out + sizeof field, &field.name_size, &request->fields[i].name);
    out = put(out, &field.value_size, &request->fields[i].value);
    memcpy(start, &field, sizeof field);
  }
}

edgetop_writer* edgetop_open(const char* path) {
  const size_t path_size = strlen(path) + 1;
  edgetop_writer* writer = calloc(1, sizeof *writer + path_size);
  if (writer != NULL) memcpy(writer->path, path, path_size);
  return writer;
}

int edgetop_record(edgetop_writer* writer, const edgetop_request* request) {
  const int64_t when = request->time != 0 ? request->time : time(NULL);
  if (when != writer->last_time || is_retired(writer)) {
    look_if_due(writer, when);
    if (writer->data == NULL) return drop(writer, when, writer->error);
  }
  const uint64_t size = record_size(request);
  if (size > RING_MAX_RECORD) return drop(writer, when, EMSGSIZE);

  const uint64_t lane_bytes = writer->header.lane_bytes;
  const uint64_t freed = __atomic_load_n(&writer->lane->freed, __ATOMIC_ACQUIRE);
  if (writer->offset + size > lane_bytes) {
    if (size > lane_bytes) return drop(writer, when, EMSGSIZE);
    // A record is never split: leave out the rest of the lane.
    const uint64_t rest = lane_bytes - writer->offset;
    if (writer->written + rest - freed > lane_bytes) return drop(writer, when, ENOBUFS);
    if (rest != 0) memset(writer->data + writer->offset, 0, RING_ALIGN);
    writer->offset = 0;
    writer->written += rest;
    __atomic_store_n(&writer->lane->written, writer->written, __ATOMIC_RELEASE);
  }
  if (writer->written + size - freed > lane_bytes) return drop(writer, when, ENOBUFS);

  struct ring_record* record = (struct ring_record*)(writer->data + writer->offset);
  record->size = (uint32_t)size;
  record->stamp = ring_stamp(writer->written);
  record->time = when;
  put_request(record, request);
  writer->offset += size;
  writer->written += size;
  // Last, so that a writer killed before this line has published nothing.
  __atomic_store_n(&writer->lane->written, writer->written, __ATOMIC_RELEASE);
  return 0;
}

void edgetop_close(edgetop_writer* writer) {
  if (writer == NULL) return;
  if (writer->missed != 0) find_ring(writer);
  detach(writer);
  free(writer);
}

int edgetop_recover(edgetop_writer* writer, const void* address) {
  const size_t size = (size_t)writer->file.st_size;
  if (writer->shared == NULL || (uintptr_t)address - (uintptr_t)writer->shared >= size) return 0;
  // Blank pages take the rest of the record, and read as a retired ring.
  return mmap(writer->shared, size, PROT_READ | PROT_WRITE,
              MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}
