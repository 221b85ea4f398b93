MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
ENTRY(start)

/* The last eight bytes of RAM lie above the stack, and nothing clears them. */
progress = ORIGIN(RAM) + LENGTH(RAM) - 8;
stack_top = progress;

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .data : { *(.data*) } > RAM
  .bss (NOLOAD) : ALIGN(8) { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
}
ASSERT(SIZEOF(.data) == 0, "start() initialises no variables")
