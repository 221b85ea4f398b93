/* Starts a Cortex-M4 on Arm's MPS2 board, and prints through its first UART. */
#include "tosa_runner.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_IS_FULL (REGISTER(0x40004004) & 1u)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define RESET_CONTROL REGISTER(0xE000ED0C)

/* cortex_m.ld places these. */
extern uint32_t stack_top[], bss_start[], bss_end[];
extern volatile tosa_progress progress;

void tosa_emit(uint8_t byte) {
  while (UART_IS_FULL) continue;
  UART_DATA = byte;
}

/* A semihosting call, which ends QEMU. */
static void power_off(void) {
  register uint32_t call __asm__("r0") = 0x18, reason __asm__("r1") = 0x20026;
  __asm__ volatile("bkpt 0xab" : : "r"(call), "r"(reason));
}

void start(void) {
  for (volatile uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
  UART_DIVIDER = 16;
  UART_CONTROL = 1;
  tosa_run(&progress);
  power_off();
}

/* After a fault, the run goes on with the next case. */
static void reset(void) {
  RESET_CONTROL = 0x05FA0004;
  for (;;) continue;
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[6])(void);
} vectors = {stack_top, {start, reset, reset, reset, reset, reset}};
