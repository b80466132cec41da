/* Runs an image for the bare Z80 on libz80ex, again and again: z80ex IMAGE RUNS.
 * Prints the last result of main, whose input is 1. */

#include <stdio.h>
#include <stdlib.h>
#include <z80ex/z80ex.h>

enum { RESULT_LOW = 0x14, RESULT_HIGH = 0x15 };

static Z80EX_BYTE memory[0x10000];
static unsigned result;
static int running;

static Z80EX_BYTE load(Z80EX_CONTEXT *cpu, Z80EX_WORD address, int m1, void *data) { return memory[address]; }

static void store(Z80EX_CONTEXT *cpu, Z80EX_WORD address, Z80EX_BYTE value, void *data) { memory[address] = value; }

static Z80EX_BYTE input(Z80EX_CONTEXT *cpu, Z80EX_WORD port, void *data) { return 1; }

static void output(Z80EX_CONTEXT *cpu, Z80EX_WORD port, Z80EX_BYTE value, void *data) {
    if ((port & 0xFF) == RESULT_LOW) result = value;
    if ((port & 0xFF) == RESULT_HIGH) {
        result |= value << 8;
        running = 0;
    }
}

int main(int count, char **arguments) {
    FILE *image = count == 3 ? fopen(arguments[1], "rb") : NULL;
    if (!image || !fread(memory, 1, sizeof memory, image)) return 1;
    Z80EX_CONTEXT *cpu = z80ex_create(load, NULL, store, NULL, input, NULL, output, NULL, NULL, NULL);
    for (int runs = atoi(arguments[2]); runs > 0; runs--) {
        z80ex_reset(cpu);
        for (running = 1; running;) z80ex_step(cpu);
    }
    printf("%u", result);
    return 0;
}
