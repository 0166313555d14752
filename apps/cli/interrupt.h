// Ctrl-C and SIGTERM end the program at once, except while it has something to finish.
#pragma once

#include <stdbool.h>

void handle_interrupts(void);

// An interrupt between these two waits, so that samples are saved and no temporary file is left
// behind. A second interrupt does not. Pairs may nest.
void hold_interrupts(void);
void release_interrupts(void);

bool interrupt_is_waiting(void);
