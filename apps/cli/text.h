// Making untrusted text printable, and guessing what a mistyped word meant.
#pragma once

#include <stddef.h>

// A copy, to be freed, in which invalid UTF-8 and characters that could steer a terminal are
// spelled as \xNN.
char *harmless_text(const char *text);

// Start from {.typed = word} and offer each candidate in turn.
typedef struct Suggestion {
    const char *typed;
    const char *nearest; // null while nothing is close enough
    size_t distance;
} Suggestion;

void offer_suggestion(Suggestion *suggestion, const char *candidate);
