/* Runs the cases of a chunk, and prints a log for `tosa-conformance verify --results`.
 * `export` writes this file, and replaces it. */
#include "tosa_runner.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Results are printed as they lie in memory, which must be little-endian."
#endif

/* AddressSanitizer is told where the guards are, so that it sees a stray read too. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_SANITIZER
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(HAS_SANITIZER)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

#define MOST_SCRATCH_BUFFERS 16u
#define BYTES_IN_A_LINE 64u
#define UNWRITTEN 0xA5u

/* The CRC-32 of zlib, bit by bit to spare a table. */
static uint32_t crc_with(uint32_t crc, uint8_t byte) {
  crc = ~crc ^ byte;
  for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ ((crc & 1u) ? 0xEDB88320u : 0u);
  return ~crc;
}

/* Each of these takes the checksum of its line so far, and returns the new one. */
static uint32_t put_text(uint32_t crc, const char *text) {
  for (; *text; text++) {
    tosa_emit((uint8_t)*text);
    crc = crc_with(crc, (uint8_t)*text);
  }
  return crc;
}

static uint32_t put_hex(uint32_t crc, uint32_t value, int digits) {
  while (digits--) {
    const uint8_t digit = (uint8_t)"0123456789abcdef"[(value >> (4 * digits)) & 15u];
    tosa_emit(digit);
    crc = crc_with(crc, digit);
  }
  return crc;
}

static uint32_t open_line(const tosa_case *each, const char *kind) {
  put_text(0, "@tosa1 ");
  return put_text(put_text(0, each->key), kind);
}

static void close_line(uint32_t crc) {
  put_text(0, " ");
  put_hex(0, crc, 8);
  put_text(0, "@\n");
}

/* All the outputs of a case, one after the other. */
typedef struct {
  uint32_t bytes, crc;
} stream;

static void print_output(const tosa_case *each, const tosa_tensor *output, stream *printed) {
  const uint8_t *bytes = (const uint8_t *)output->result;
  for (uint32_t at = 0; at < output->bytes;) {
    uint32_t crc = put_text(put_hex(open_line(each, " data "), printed->bytes, 8), " ");
    do {
      crc = put_hex(crc, bytes[at], 2);
      printed->crc = crc_with(printed->crc, bytes[at]);
      printed->bytes++;
    } while (++at < output->bytes && at % BYTES_IN_A_LINE);
    close_line(crc);
  }
}

/* The first memory fault of a case. The log has these numbers. */
enum { NO_FAULT, WROTE_BEFORE, WROTE_PAST, CHANGED, IN_SCRATCH = 4 };
static struct {
  uint32_t kind, region, offset;
} fault;

static void note_fault(uint32_t kind, uint32_t region, uint32_t offset) {
  if (fault.kind != NO_FAULT) return;
  fault.kind = kind;
  fault.region = region;
  fault.offset = offset;
}

/* It differs from byte to byte and from guard to guard, so that copying one to another shows.
 * It is never a value that kernels like to write: 0, -1, or an end of int8. */
static uint8_t guard_byte(uint32_t region, uint32_t at) {
  const uint32_t mixed = (2u * TOSA_GUARD_BYTES * region + at + 1u) * 2654435761u;
  return (uint8_t)(((mixed >> 24) & 0xB7u) | 0x08u);
}

/* Counting through the guard before a region, and then the one after it. */
static volatile uint8_t *guard_at(const tosa_region *region, uint32_t at) {
  return region->ram - TOSA_GUARD_BYTES + at + (at < TOSA_GUARD_BYTES ? 0 : region->bytes);
}

/* Otherwise what an earlier case left in the buffer could pass for a result. */
static void prepare(const tosa_region *region, uint32_t number) {
  const uint8_t *source = (const uint8_t *)region->source;
  volatile uint8_t *ram = region->ram;
  if (!ram) return;
  for (uint32_t at = 0; at < region->bytes; at++) ram[at] = source ? source[at] : UNWRITTEN;
  for (uint32_t at = 0; at < 2 * TOSA_GUARD_BYTES; at++) *guard_at(region, at) = guard_byte(number, at);
  ASAN_POISON_MEMORY_REGION(region->ram - TOSA_GUARD_BYTES, TOSA_GUARD_BYTES);
  ASAN_POISON_MEMORY_REGION(region->ram + region->bytes, TOSA_GUARD_BYTES);
}

static void check_guards(const tosa_region *region, uint32_t number, uint32_t place) {
  if (!region->ram) return;
  ASAN_UNPOISON_MEMORY_REGION(region->ram - TOSA_GUARD_BYTES, region->bytes + 2 * TOSA_GUARD_BYTES);
  for (uint32_t distance = 1; distance <= TOSA_GUARD_BYTES; distance++) {
    const uint32_t before = TOSA_GUARD_BYTES - distance, past = TOSA_GUARD_BYTES - 1 + distance;
    if (*guard_at(region, past) != guard_byte(number, past)) note_fault(place + WROTE_PAST, number, distance);
    if (*guard_at(region, before) != guard_byte(number, before)) note_fault(place + WROTE_BEFORE, number, distance);
  }
}

/* Without a copy to compare with, only the checksum can tell, and the offset is the size. */
static void check_unchanged(const tosa_region *region, uint32_t number) {
  const volatile uint8_t *source = (const volatile uint8_t *)region->source;
  uint32_t crc = 0;
  for (uint32_t at = 0; source && at < region->bytes; at++) {
    if (!region->ram) crc = crc_with(crc, source[at]);
    else if (region->ram[at] != source[at]) note_fault(CHANGED, number, at);
  }
  if (!region->ram && crc != region->crc) note_fault(CHANGED, number, region->bytes);
}

static struct {
  tosa_region buffers[MOST_SCRATCH_BUFFERS];
  uint32_t count, freed, used, lacked_room;
} scratch;

void *tosa_scratch_in(uint8_t *pool, uint32_t pool_bytes, uint32_t bytes) {
  const uint32_t room = pool_bytes - scratch.used, guards = 2 * TOSA_GUARD_BYTES;
  if (scratch.count == MOST_SCRATCH_BUFFERS || room < guards || bytes > room - guards) {
    scratch.lacked_room = 1;
    return NULL;
  }
  tosa_region *buffer = &scratch.buffers[scratch.count];
  buffer->ram = pool + scratch.used + TOSA_GUARD_BYTES;
  buffer->bytes = bytes;
  scratch.used += (bytes + guards + 7u) & ~7u;
  prepare(buffer, scratch.freed + scratch.count++);
  return buffer->ram;
}

void tosa_free_scratch(void) {
  for (uint32_t at = 0; at < scratch.count; at++) check_guards(&scratch.buffers[at], scratch.freed++, IN_SCRATCH);
  scratch.count = scratch.used = 0;
}

static tosa_status execute_guarded(const tosa_graph *graph) {
  scratch.freed = scratch.lacked_room = 0;
  for (uint32_t at = 0; at < graph->region_count; at++) prepare(&graph->regions[at], at);
  const tosa_status status = tosa_execute(graph);
  tosa_free_scratch();
  for (uint32_t at = 0; at < graph->region_count; at++) check_guards(&graph->regions[at], at, 0);
  for (uint32_t at = 0; at < graph->region_count; at++) check_unchanged(&graph->regions[at], at);
  return status;
}

static const char *invoke(const tosa_case *each, stream *printed) {
  for (uint32_t number = 0; number < each->invocation_count; number++) {
    const tosa_graph *graph = &each->invocations[number];
    const tosa_status status = execute_guarded(graph);
    if (fault.kind != NO_FAULT) return " memory ";
    if (scratch.lacked_room) return " noscratch ";
    if (status == TOSA_REJECTED) return " rejected ";
    if (status == TOSA_UNSUPPORTED) return " unsupported ";
    if (status != TOSA_OK) return " error ";
    for (uint32_t at = 0; at < graph->output_count; at++) {
      print_output(each, graph->outputs[at], printed);
    }
  }
  return each->invocation_count ? " ok " : each->is_declined ? " declined " : " unfit ";
}

static void run_case(const tosa_case *each) {
  stream printed = {0, 0};
  fault.kind = NO_FAULT;
  close_line(put_text(put_text(open_line(each, " begin "), each->digest), each->has_tflite ? " 01" : ""));
  const char *status = invoke(each, &printed);
  uint32_t crc = put_text(put_hex(open_line(each, status), printed.bytes, 8), " ");
  crc = put_hex(crc, printed.crc, 8);
  if (fault.kind != NO_FAULT) crc = put_hex(put_hex(put_hex(crc, fault.kind, 2), fault.region, 8), fault.offset, 8);
  close_line(crc);
}

void tosa_run(volatile tosa_progress *progress) {
  const tosa_chunk *chunk = &tosa_this_chunk;
  uint32_t number = progress && progress->chunk == chunk->id ? progress->next_case : 0;
  for (; number < chunk->case_count; number++) {
    if (progress) {
      progress->next_case = number + 1;
      progress->chunk = chunk->id;
    }
    run_case(&chunk->cases[number]);
  }
  /* This line tells a reset in the last case from a log that was cut short. */
  put_text(0, "@tosa1 ");
  close_line(put_hex(put_text(0, "000000000000 done "), chunk->id, 8));
  if (progress) progress->chunk = ~chunk->id;
}
