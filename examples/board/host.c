/* Runs a chunk on the machine that built it. */
#include <stdio.h>

#include "tosa_runner.h"

void tosa_emit(uint8_t byte) { putchar(byte); }

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ); /* a crash then loses no finished line */
  tosa_run(NULL);
  return 0;
}
