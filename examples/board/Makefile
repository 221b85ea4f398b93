# Builds each exported chunk with kernels.c, runs it, and joins the logs.
#   make board   on a Cortex-M4 under QEMU, to $(BUILD)/board.log
#   make host    on this machine, to $(BUILD)/host.log
# SANITIZE=address adds AddressSanitizer on the host. FAULT=HALO plants a fault; kernels.c has more.
CASES ?= ../../output/c
BUILD ?= ../../output/board
FAULT ?= NONE

FLAGS := -std=c99 -O2 -Wall -Wextra -Wpedantic -Wconversion -Werror -I$(CASES)
CROSS := arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -ffreestanding $(FLAGS)
QEMU := qemu-system-arm -M mps2-an386 -display none -nic none -monitor none -semihosting
CHUNKS := $(notdir $(basename $(wildcard $(CASES)/chunk_*.c)))
PROGRAM := -DFAULT=$(FAULT) kernels.c $(CASES)/tosa_runner.c

ifeq ($(CHUNKS),)
$(error $(CASES) has no chunk; run `tosa-conformance export` first)
endif

.PHONY: board host always
.SECONDARY:

board host: %: $(addprefix $(BUILD)/%/,$(addsuffix .log,$(CHUNKS)))
	cat $^ > $(BUILD)/$@.log

$(BUILD)/board/%.o: $(CASES)/%.c
	@mkdir -p $(@D)
	$(CROSS) -c $< -o $@

$(BUILD)/board/%.log: $(BUILD)/board/%.o always
	$(CROSS) -nostdlib -T cortex_m.ld $(PROGRAM) cortex_m.c $< -lgcc -o $(@:.log=.elf)
	$(QEMU) -serial file:$@ -kernel $(@:.log=.elf)

$(BUILD)/host/%.o: $(CASES)/%.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -c $< -o $@

$(BUILD)/host/%.log: $(BUILD)/host/%.o always
	$(CC) $(FLAGS) $(if $(SANITIZE),-g -fsanitize=$(SANITIZE)) $(PROGRAM) host.c $< -o $(@:.log=)
	$(@:.log=) > $@
