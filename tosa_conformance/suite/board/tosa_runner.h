/* The runner of tosa-conformance: freestanding C99, with no heap and no file system.
 *
 * Link tosa_runner.c with one chunk_N.c, define tosa_execute and tosa_emit, and call tosa_run.
 * `export` writes this file, and replaces it. */
#ifndef TOSA_RUNNER_H
#define TOSA_RUNNER_H

#include <stddef.h>
#include <stdint.h>

#include "tosa_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Elements are in row-major order. A bool or an i4 takes one byte, an i48 or a shape_t eight. */
typedef struct {
  tosa_dtype dtype;
  uint32_t rank;
  const int32_t *shape;
  uint32_t bytes;
  uint32_t is_constant;
  const void *data; /* where to read it */
  void *result;     /* where to write it; NULL for a constant or an input that is no output */
} tosa_tensor;

/* Numbers, lists, enumerations and types are i32 tensors. A limit of CLAMP has the input's type. */
typedef struct {
  const char *name;
  tosa_tensor value;
} tosa_attribute;

/* tosa_ops.h names the position of each input and attribute. An invalid graph may lack some. */
typedef struct {
  tosa_opcode opcode;
  uint32_t input_count, output_count, attribute_count;
  const tosa_tensor *const *inputs;
  const tosa_tensor *const *outputs;
  const tosa_attribute *attributes;
} tosa_operator;

/* Memory that the runner watches. */
typedef struct {
  uint8_t *ram;        /* between guard bytes; NULL for a constant, which stays where it is */
  const void *source;  /* what it must still hold afterwards; NULL for a result */
  uint32_t bytes, crc; /* the checksum is that of the source */
} tosa_region;

typedef struct {
  const uint8_t *flatbuffer; /* the whole graph as a .tosa file */
  uint32_t flatbuffer_bytes;
  uint32_t invocation; /* from 0; variables keep their values until it is 0 again */
  uint32_t input_count, output_count, operator_count;
  const tosa_tensor *const *inputs;
  const tosa_tensor *const *outputs;
  const tosa_operator *operators; /* of the main block, in order, without the constants */
  /* An export with --tflite has this file, and neither a flatbuffer nor operators. */
  const uint8_t *tflite;
  uint32_t tflite_bytes;
  uint32_t region_count; /* for the runner */
  const tosa_region *regions;
} tosa_graph;

typedef enum {
  TOSA_OK,          /* the result of every output is written */
  TOSA_REJECTED,    /* the graph is invalid */
  TOSA_UNSUPPORTED, /* the implementation does not cover it */
  TOSA_ERROR
} tosa_status;

/* You define these two. */
tosa_status tosa_execute(const tosa_graph *graph);
void tosa_emit(uint8_t byte);

/* All the scratch buffers of one case must fit into this, each with 64 bytes for its guards. */
#ifndef TOSA_SCRATCH_BYTES
#define TOSA_SCRATCH_BYTES 262144u
#endif
void *tosa_scratch_in(uint8_t *pool, uint32_t pool_bytes, uint32_t bytes);

/* A buffer of just this size, aligned to 8, until tosa_free_scratch or the end of tosa_execute.
 * It is NULL if there is no room. Call it from one source file: the pool exists only there. */
static inline void *tosa_scratch(uint32_t bytes) {
  static uint64_t pool[TOSA_SCRATCH_BYTES / 8];
  return tosa_scratch_in((uint8_t *)pool, sizeof pool, bytes);
}

/* Checks the guards of every scratch buffer, and frees them all. */
void tosa_free_scratch(void);

/* Keep this in memory that a reset leaves alone, and a run goes on after the case that caused one. */
typedef struct {
  uint32_t chunk, next_case;
} tosa_progress;

/* Runs the chunk's cases and prints their results. `progress` may be NULL. */
void tosa_run(volatile tosa_progress *progress);

/* The rest is between the runner and a chunk. */
#define TOSA_GUARD_BYTES 32u

#ifndef TOSA_ALIGNED_16 /* as TFLite Micro wants its model */
#define TOSA_ALIGNED_16 __attribute__((aligned(16)))
#endif

typedef struct {
  char key[13], digest[9];
  uint8_t has_tflite;
  uint8_t is_declined;       /* TFLite cannot express it */
  uint32_t invocation_count; /* 0 if the case is declined, or did not fit */
  const tosa_graph *invocations;
} tosa_case;

typedef struct {
  uint32_t id, case_count;
  const tosa_case *cases;
} tosa_chunk;

extern const tosa_chunk tosa_this_chunk;

#ifdef __cplusplus
}
#endif
#endif
