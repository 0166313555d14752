#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

// The handler may run on a worker thread, so one atomic word has both the holds and the signal.
enum { ONE_HOLD = 0x100, SIGNAL_BITS = 0xFF };
static atomic_int state;
static atomic_llong first_signal_ms;

static void exit_unless_held(int bits) {
    if (bits > 0 && bits < ONE_HOLD) _Exit(128 + bits);
}

// timeout(1) signals both the process and its group, which is not a user who insists.
static bool is_second_interrupt(void) {
    enum { ECHO_MS = 200 };
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000, first = 0;
    return !atomic_compare_exchange_strong(&first_signal_ms, &first, now) && now - first > ECHO_MS;
}

static void on_signal(int number) {
    if (is_second_interrupt() || atomic_fetch_or(&state, number) < ONE_HOLD) _Exit(128 + number);
}

void handle_interrupts(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // A closed pipe or a file size limit is then a failed write like any other.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void hold_interrupts(void) { exit_unless_held(atomic_fetch_add(&state, ONE_HOLD)); }
void release_interrupts(void) { exit_unless_held(atomic_fetch_sub(&state, ONE_HOLD) - ONE_HOLD); }
bool interrupt_is_waiting(void) { return (atomic_load(&state) & SIGNAL_BITS) != 0; }
