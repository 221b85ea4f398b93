/* Runs the cases of a chunk, and prints a log for `tosa-conformance verify --results`.
 * `export` writes this file, and replaces it. */
#include "tosa_runner.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Results are printed as they lie in memory, which must be little-endian."
#endif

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

/* Otherwise what an earlier case left in the buffer could pass for a result. */
static void spoil(const tosa_tensor *const *tensors, uint32_t count) {
  for (uint32_t number = 0; number < count; number++) {
    volatile uint8_t *bytes = (volatile uint8_t *)tensors[number]->result;
    for (uint32_t at = 0; at < tensors[number]->bytes; at++) bytes[at] = UNWRITTEN;
  }
}

static const char *invoke(const tosa_case *each, stream *printed) {
  for (uint32_t number = 0; number < each->invocation_count; number++) {
    const tosa_graph *graph = &each->invocations[number];
    spoil(graph->outputs, graph->output_count);
    const tosa_status status = tosa_execute(graph);
    if (status == TOSA_REJECTED) return " rejected ";
    if (status == TOSA_UNSUPPORTED) return " unsupported ";
    if (status != TOSA_OK) return " error ";
    for (uint32_t at = 0; at < graph->output_count; at++) {
      print_output(each, graph->outputs[at], printed);
    }
  }
  return each->invocation_count ? " ok " : " unfit ";
}

static void run_case(const tosa_case *each) {
  stream printed = {0, 0};
  close_line(put_text(open_line(each, " begin "), each->digest));
  const char *status = invoke(each, &printed);
  const uint32_t crc = put_text(put_hex(open_line(each, status), printed.bytes, 8), " ");
  close_line(put_hex(crc, printed.crc, 8));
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
