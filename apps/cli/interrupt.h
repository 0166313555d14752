// Ctrl-C and SIGTERM end the program at once, except while it writes a file.
#pragma once

void handle_interrupts(void);

// An interrupt between these two waits, so that no temporary file is left behind. A second
// interrupt does not.
void hold_interrupts(void);
void release_interrupts(void);
