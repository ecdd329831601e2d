// The ring file, version 1, as its C writer and C++ reader share it. See docs/formats/ring.md.
//
//   page 0             ring_header
//   page 1             ring_lane of the writers that found no free lane: only its drops are used
//   page 2 + i         ring_lane i; its writer holds a lock on the page's first byte
//   then, lane by lane `lane_bytes` of records
#ifndef EDGETOP_RING_LAYOUT_H
#define EDGETOP_RING_LAYOUT_H

#include <stdint.h>

#define RING_MAGIC "EDGETOPR"

enum {
  RING_VERSION = 1,
  RING_PAGE = 4096,
  RING_MAX_LANES = 4096,
  RING_ALIGN = 8,
  RING_MAX_RECORD = 65536,
  RING_MARK_SCALES = 3,  // seconds, minutes, hours
  RING_MARKS = 160,
};

struct ring_header {
  char magic[8];
  uint32_t version;
  uint32_t lanes;
  uint64_t lane_bytes;  // whole pages
  uint64_t id;          // random, never 0
  uint64_t live;        // equals `id` until writers should leave for a new file
};

// Positions count bytes since the file was made; modulo `lane_bytes` they are offsets in the lane.
struct ring_lane {
  // Stored by the writer.
  uint64_t written;
  uint64_t dropped;
  uint64_t writer_padding[14];
  // Stored by the agent, once a checkpoint holds them.
  uint64_t freed;
  uint64_t drops_freed;
  uint64_t agent_padding[14];
  // When the drops happened: the time of the last drop of a second, minute or hour in the high
  // half, and the low half of `dropped` after it.
  uint64_t marks[RING_MARK_SCALES][RING_MARKS];
};

enum ring_text {
  RING_HOST,
  RING_METHOD,
  RING_TARGET,
  RING_REQUEST_LINE,
  RING_CLIENT,
  RING_FORWARDED_FOR,
  RING_REFERER,
  RING_USER_AGENT,
  RING_CACHE_STATUS,
  RING_TEXTS
};

// Followed by its texts, then by each field as a ring_field with name and value, then by padding.
struct ring_record {
  uint32_t size;  // of it all; 0 means that the next record is at the start of the lane
  uint16_t stamp;
  uint16_t status;
  int64_t time;
  uint64_t body_bytes;
  uint64_t sent_bytes;
  uint32_t duration_ms;
  uint16_t field_count;
  uint16_t text_sizes[RING_TEXTS];
};

struct ring_field {
  uint16_t name_size;
  uint16_t value_size;
};

// Tells a record from what an earlier lap left in its place.
static inline uint16_t ring_stamp(uint64_t position) { return (uint16_t)(position ^ (position >> 16)); }

static inline uint64_t ring_padded(uint64_t size) {
  return (size + RING_ALIGN - 1) / RING_ALIGN * RING_ALIGN;
}

// Lane -1 is that of the writers without one.
static inline uint64_t ring_lane_offset(int64_t lane) { return (uint64_t)(lane + 2) * RING_PAGE; }

static inline uint64_t ring_data_offset(const struct ring_header* header, uint32_t lane) {
  return ring_lane_offset(header->lanes) + lane * header->lane_bytes;
}

static inline uint64_t ring_file_size(const struct ring_header* header) {
  return ring_data_offset(header, header->lanes);
}

static inline int ring_header_fits(const struct ring_header* header, uint64_t file_size) {
  return __builtin_memcmp(header->magic, RING_MAGIC, sizeof header->magic) == 0 &&
         header->version == RING_VERSION && header->id != 0 && header->lanes > 0 &&
         header->lanes <= RING_MAX_LANES && header->lane_bytes > 0 && header->lane_bytes % RING_PAGE == 0 &&
         header->lane_bytes <= file_size / header->lanes && ring_file_size(header) == file_size;
}

#endif
