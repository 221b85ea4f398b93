/* Runs a chunk on the machine that built it. After a crash, it goes on with the next case. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tosa_runner.h"

void tosa_emit(uint8_t byte) { putchar(byte); }

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ); /* a crash then loses no finished line */
  dup2(STDOUT_FILENO, STDERR_FILENO);    /* a sanitizer's report belongs in the log */
  tosa_progress *progress =
      mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED) return 1;
  for (uint32_t attempt = 0; attempt <= tosa_this_chunk.case_count; attempt++) {
    const pid_t child = fork();
    if (child == 0) {
      tosa_run(progress);
      _exit(0);
    }
    if (child < 0 || wait(NULL) < 0) return 1;
    if (progress->chunk != tosa_this_chunk.id) return 0; /* the runner has come to the end */
  }
  return 1;
}
