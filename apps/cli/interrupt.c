#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

// The handler may run on a worker thread, so one atomic word holds both the flag and the signal.
enum { HELD = 0x100, SIGNAL_BITS = 0xFF };
static atomic_int state;

static void exit_if_signalled(int bits) {
    if (bits & SIGNAL_BITS) _Exit(128 + (bits & SIGNAL_BITS));
}

static void on_signal(int number) {
    if (atomic_fetch_or(&state, number) != HELD) exit_if_signalled(number);
}

void handle_interrupts(void) {
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    // A closed pipe or a file size limit is then a failed write like any other.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void hold_interrupts(void) { exit_if_signalled(atomic_fetch_or(&state, HELD)); }
void release_interrupts(void) { exit_if_signalled(atomic_fetch_and(&state, ~HELD)); }
