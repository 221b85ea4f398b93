/* A small int8 implementation that works as an NPU does: on vectors of channels, and on tiles.
 * It takes valid graphs inside target.toml. FAULT plants a mistake in one of its paths. */
#include "tosa_runner.h"

enum { LANES = 16, TILE_BYTES = 4096, MAX_KERNEL = 8 };
enum { NONE, HALO, VECTOR, KERNEL, RESET, BEFORE_OUTPUT, PAST_OUTPUT, BEFORE_SCRATCH, SMALL_SCRATCH, CHANGED_INPUT };
#ifndef FAULT
#define FAULT NONE
#endif

#define INPUT(op, name) ((op)->inputs[TOSA_##name])
#define NUMBERS(op, name) ((const int32_t *)(op)->attributes[TOSA_##name].value.data)

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
static int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

static int32_t count_of(const tosa_tensor *tensor) {
  return (int32_t)(tensor->bytes / (tensor->dtype == TOSA_I32 ? 4 : 1));
}

static int32_t element(const tosa_tensor *tensor, int32_t at) {
  if (tensor->dtype == TOSA_I32) return ((const int32_t *)tensor->data)[at];
  return ((const int8_t *)tensor->data)[at];
}

static void store(const tosa_tensor *tensor, int32_t at, int32_t value) {
  if (tensor->dtype == TOSA_I32) ((int32_t *)tensor->result)[at] = value;
  else ((int8_t *)tensor->result)[at] = (int8_t)most(INT8_MIN, least(INT8_MAX, value));
}

typedef struct {
  const tosa_operator *op;
  int32_t height, width; /* of the kernel */
  const int32_t *pad, *stride, *dilation;
  int32_t first_row, end_row; /* the rows of the input that the current tile holds */
} window;

/* The channels that a tap reads, or NULL in the padding. */
static const int8_t *tap(const window *w, int32_t n, int32_t oy, int32_t ox, int32_t ky, int32_t kx) {
  const tosa_tensor *input = w->op->inputs[0];
  const int32_t y = oy * w->stride[0] - w->pad[0] + ky * w->dilation[0];
  const int32_t x = ox * w->stride[1] - w->pad[2] + kx * w->dilation[1];
  if (y < w->first_row || y >= w->end_row || x < 0 || x >= input->shape[2]) return NULL;
  if (FAULT == KERNEL && kx == MAX_KERNEL - 1) return NULL;
  const int32_t pixel = (n * input->shape[1] + y) * input->shape[2] + x;
  return (const int8_t *)input->data + pixel * input->shape[3];
}

static int32_t dot(const int8_t *a, int32_t a_zp, const int8_t *b, int32_t b_zp, int32_t count) {
  int32_t sum = 0, at = 0;
  for (; at + LANES <= count; at += LANES) {
    for (int32_t lane = 0; lane < LANES - (FAULT == VECTOR); lane++) {
      sum += (a[at + lane] - a_zp) * (b[at + lane] - b_zp);
    }
  }
  for (; at < count; at++) sum += (a[at] - a_zp) * (b[at] - b_zp);
  return sum;
}

static int32_t convolved(const window *w, int32_t n, int32_t oy, int32_t ox, int32_t oc) {
  const tosa_tensor *weight = INPUT(w->op, CONV2D_IN_WEIGHT), *bias = INPUT(w->op, CONV2D_IN_BIAS);
  const int32_t input_zp = element(INPUT(w->op, CONV2D_IN_INPUT_ZP), 0);
  const int32_t weight_zp = element(INPUT(w->op, CONV2D_IN_WEIGHT_ZP), 0);
  const int32_t channels = weight->shape[3];
  const int8_t *weights = (const int8_t *)weight->data + oc * w->height * w->width * channels;
  int32_t sum = 0;
  for (int32_t ky = 0; ky < w->height; ky++) {
    for (int32_t kx = 0; kx < w->width; kx++, weights += channels) {
      const int8_t *values = tap(w, n, oy, ox, ky, kx);
      if (values) sum += dot(values, input_zp, weights, weight_zp, channels);
    }
  }
  return sum + element(bias, bias->shape[0] == 1 ? 0 : oc);
}

static int32_t pooled(const window *w, int32_t n, int32_t oy, int32_t ox, int32_t c) {
  int32_t largest = INT8_MIN;
  for (int32_t ky = 0; ky < w->height; ky++) {
    for (int32_t kx = 0; kx < w->width; kx++) {
      const int8_t *values = tap(w, n, oy, ox, ky, kx);
      if (values) largest = most(largest, values[c]);
    }
  }
  return largest;
}

static int32_t rescaled(const tosa_operator *op, int32_t input, int32_t at) {
  const tosa_tensor *multipliers = INPUT(op, RESCALE_IN_MULTIPLIER);
  const int32_t channel = at % count_of(multipliers);
  const int32_t shift = element(INPUT(op, RESCALE_IN_SHIFT), channel);
  const int64_t value = (int64_t)input - element(INPUT(op, RESCALE_IN_INPUT_ZP), 0);
  const int rounds_twice = *NUMBERS(op, RESCALE_ATTR_ROUNDING_MODE) == TOSA_DOUBLE_ROUND;
  int64_t half = (int64_t)1 << (shift - 1);
  if (rounds_twice && shift > 31) half += value >= 0 ? 1 << 30 : -(1 << 30);
  const int32_t scaled = (int32_t)((value * element(multipliers, channel) + half) >> shift);
  return scaled + element(INPUT(op, RESCALE_IN_OUTPUT_ZP), 0);
}

static int32_t clamped(const tosa_operator *op, int32_t value) {
  const int32_t low = element(&op->attributes[TOSA_CLAMP_ATTR_MIN_VAL].value, 0);
  const int32_t high = element(&op->attributes[TOSA_CLAMP_ATTR_MAX_VAL].value, 0);
  return most(low, least(high, value));
}

/* One kernel: a window, then perhaps a RESCALE and a CLAMP. Only the last result is written. */
typedef struct {
  const tosa_operator *rescale, *clamp;
  const tosa_tensor *output;
} epilogue;

/* The operator that alone reads a result, if it is of that kind. */
static const tosa_operator *sole_reader(const tosa_graph *graph, const tosa_tensor *result, tosa_opcode kind) {
  const tosa_operator *reader = NULL;
  uint32_t readers = 0;
  for (uint32_t at = 0; at < graph->output_count; at++) readers += graph->outputs[at] == result;
  for (const tosa_operator *op = graph->operators; op < graph->operators + graph->operator_count; op++) {
    for (uint32_t at = 0; at < op->input_count; at++) readers += op->inputs[at] == result;
    if (op->opcode == kind && op->inputs[0] == result) reader = op;
  }
  return readers == 1 ? reader : NULL;
}

static epilogue epilogue_of(const tosa_graph *graph, const tosa_operator *conv) {
  epilogue e = {sole_reader(graph, conv->outputs[0], TOSA_RESCALE), NULL, conv->outputs[0]};
  if (e.rescale) e.clamp = sole_reader(graph, e.output = e.rescale->outputs[0], TOSA_CLAMP);
  if (e.clamp) e.output = e.clamp->outputs[0];
  return e;
}

static int is_fused(const tosa_graph *graph, const tosa_operator *op) {
  for (const tosa_operator *conv = graph->operators; conv < op; conv++) {
    if (conv->opcode != TOSA_CONV2D) continue;
    const epilogue e = epilogue_of(graph, conv);
    if (op == e.rescale || op == e.clamp) return 1;
  }
  return 0;
}

static void finish_pixel(const epilogue *e, const int32_t *values, int32_t channels, int32_t first) {
  for (int32_t c = 0; c < channels; c++) {
    const int32_t value = e->rescale ? rescaled(e->rescale, values[c], c) : values[c];
    store(e->output, first + c, e->clamp ? clamped(e->clamp, value) : value);
  }
}

/* A tile is a band of output rows. It needs the input rows under it, and a halo below them. */
static void slide(window w, epilogue e, int32_t (*compute)(const window *, int32_t, int32_t, int32_t, int32_t)) {
  const int32_t *in = w.op->inputs[0]->shape, *out = w.op->outputs[0]->shape;
  const int is_tiled = w.op->inputs[0]->bytes > TILE_BYTES;
  const int32_t rows = is_tiled ? most(1, TILE_BYTES / (in[2] * in[3] * w.stride[0])) : out[1];
  /* One pixel's accumulators. Ask for just the size that your library's formula gives. */
  int32_t *pixel = tosa_scratch((uint32_t)(4 * out[3] - (FAULT == SMALL_SCRATCH)));
  if (!pixel) return;
  int32_t at = 0;
  for (int32_t n = 0; n < out[0]; n++) {
    for (int32_t first = 0; first < out[1]; first += rows) {
      const int32_t end = least(out[1], first + rows);
      const int32_t halo = (w.height - 1) * w.dilation[0] - (FAULT == HALO && end < out[1]);
      w.first_row = most(0, first * w.stride[0] - w.pad[0]);
      w.end_row = least(in[1], (end - 1) * w.stride[0] - w.pad[0] + halo + 1);
      for (int32_t oy = first; oy < end; oy++) {
        for (int32_t ox = 0; ox < out[2]; ox++, at += out[3]) {
          for (int32_t c = 0; c < out[3]; c++) pixel[c] = compute(&w, n, oy, ox, c);
          finish_pixel(&e, pixel, out[3], at);
        }
      }
    }
  }
  /* These faults leave every result right. */
  if (FAULT == BEFORE_OUTPUT) ((int8_t *)e.output->result)[-1] = 0;
  if (FAULT == PAST_OUTPUT) ((int8_t *)e.output->result)[e.output->bytes] = 0;
  if (FAULT == BEFORE_SCRATCH) ((int8_t *)pixel)[-1] = 0;
  if (FAULT == CHANGED_INPUT && !w.op->inputs[0]->result) ++*(uint8_t *)(uintptr_t)w.op->inputs[0]->data;
  tosa_free_scratch();
}

static void conv2d(const tosa_graph *graph, const tosa_operator *op) {
  const int32_t *kernel = INPUT(op, CONV2D_IN_WEIGHT)->shape + 1;
  const window w = {op, kernel[0], kernel[1], NUMBERS(op, CONV2D_ATTR_PAD),
                    NUMBERS(op, CONV2D_ATTR_STRIDE), NUMBERS(op, CONV2D_ATTR_DILATION), 0, 0};
  slide(w, epilogue_of(graph, op), convolved);
}

static void max_pool2d(const tosa_operator *op) {
  static const int32_t no_dilation[] = {1, 1};
  const int32_t *kernel = NUMBERS(op, MAX_POOL2D_ATTR_KERNEL);
  const window w = {op, kernel[0], kernel[1], NUMBERS(op, MAX_POOL2D_ATTR_PAD),
                    NUMBERS(op, MAX_POOL2D_ATTR_STRIDE), no_dilation, 0, 0};
  const epilogue none = {NULL, NULL, op->outputs[0]};
  slide(w, none, pooled);
}

static void rescale(const tosa_operator *op) {
  for (int32_t at = 0; at < count_of(op->inputs[0]); at++) {
    store(op->outputs[0], at, rescaled(op, element(op->inputs[0], at), at));
  }
}

static void clamp(const tosa_operator *op) {
  for (int32_t at = 0; at < count_of(op->inputs[0]); at++) {
    store(op->outputs[0], at, clamped(op, element(op->inputs[0], at)));
  }
}

tosa_status tosa_execute(const tosa_graph *graph) {
  for (uint32_t number = 0; number < graph->operator_count; number++) {
    const tosa_operator *op = &graph->operators[number];
    if (FAULT == RESET && op->opcode == TOSA_MAX_POOL2D) __builtin_trap();
    if (is_fused(graph, op)) continue;
    switch (op->opcode) {
      case TOSA_CONV2D: conv2d(graph, op); break;
      case TOSA_MAX_POOL2D: max_pool2d(op); break;
      case TOSA_RESCALE: rescale(op); break;
      case TOSA_CLAMP: clamp(op); break;
      default: return TOSA_UNSUPPORTED;
    }
  }
  /* No operator writes an output that is a constant or an input itself. */
  for (uint32_t number = 0; number < graph->output_count; number++) {
    const tosa_tensor *output = graph->outputs[number];
    for (int32_t at = 0; output->data != output->result && at < count_of(output); at++) {
      store(output, at, element(output, at));
    }
  }
  return TOSA_OK;
}
