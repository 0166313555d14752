#include "text.h"

#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Controls, line separators, and the marks that reorder the text around them.
static bool steers_display(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

// The length of the character that `bytes` starts with, or 0 if it is invalid or not harmless.
static size_t harmless_length(const unsigned char *bytes) {
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = bytes[0];
    size_t length = 1;
    if (code >= 0x80) {
        if (code < 0xC0 || code >= 0xF8) return 0;
        length = 2 + (size_t)(code >= 0xE0) + (size_t)(code >= 0xF0);
        code &= 0x7Fu >> length;
    }
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    bool valid = code >= least_code[length] && code <= 0x10FFFF && !surrogate;
    return valid && !steers_display(code) ? length : 0;
}

char *harmless_text(const char *text) {
    enum { ESCAPE_LENGTH = 4 };
    char *copy = must_have(calloc(strlen(text) + 1, ESCAPE_LENGTH)), *end = copy;
    while (*text) {
        size_t length = harmless_length((const unsigned char *)text);
        if (length) {
            memcpy(end, text, length);
            text += length;
            end += length;
        } else {
            end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*text++);
        }
    }
    return copy;
}

enum { LONGEST_WORD = 31 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// Counts insertions, deletions, replacements and swaps of neighbours (Damerau-Levenshtein).
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = smaller(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void offer_suggestion(Suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->typed);
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool abbreviates = length >= 3 && !strncmp(suggestion->typed, candidate, length);
    if (abbreviates) distance = smaller(distance, 1);
    // With more than about a third of it changed, it is another word and the guess would mislead.
    if (distance > (length + 2) / 3) return;
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}
