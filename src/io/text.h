// The scanner that all text formats share. It ignores the locale and needs no terminating zero.
#pragma once

#include "base/base.h"

// A run of characters in someone else's memory. Scanning moves `at` towards `end`.
typedef struct Text {
    const char *at, *end;
} Text;

// A whole text file, without its byte-order mark.
typedef struct TextFile {
    Text text;
    char newline; // a carriage return only if the file has no line feed
} TextFile;

// The arguments for "%.*s", cut to a length that suits a message.
#define LM_QUOTE(text) (int)LM_MIN(text_length(text), 200), (text).at

TextFile lm_text_file(const void *bytes, size_t size);

// Why the bytes cannot be UTF-8 text, judging by their start; or null.
const char *lm_text_encoding_fault(const TextFile *file);

// Counts from 1. It walks the file, so it is for messages only.
size_t lm_line_number(const TextFile *file, const char *place);

// Takes at least `size` bytes, up to the end of a statement, for a job to scan by itself.
Text lm_take_chunk(Text *rest, char newline, size_t size);

// Takes the rest of a line as a name, which may hold spaces, without its trailing comment.
Text lm_take_name(Text *line);

// Takes a word that is a decimal number, an infinity or a NaN. Any other word is left in place.
bool lm_take_number(Text *line, double *value);

// Compares without regard to the case of ASCII letters.
bool lm_text_is(Text text, const char *word);
bool lm_text_ends_with(Text text, const char *ending);

// The value of a hexadecimal digit, or -1.
int lm_hex_digit(char c);

static inline Text text_from_string(const char *string) {
    return (Text){string, string + strlen(string)};
}
static inline size_t text_length(Text text) { return (size_t)(text.end - text.at); }
static inline bool text_is_empty(Text text) { return text.at == text.end; }
static inline bool char_is_blank(char c) { return (unsigned char)c <= ' '; }
static inline bool char_is_digit(char c) { return (unsigned)(c - '0') < 10; }
static inline char char_to_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 32) : c; }

// Takes one character if it is the expected one.
static inline bool text_accept(Text *text, char expected) {
    if (text_is_empty(*text) || *text->at != expected) return false;
    text->at++;
    return true;
}

static inline Text text_without_quotes(Text text) {
    text_accept(&text, '"');
    if (!text_is_empty(text) && text.end[-1] == '"') text.end--;
    return text;
}

// A backslash that continues a line counts as a blank. The text must not be empty.
static inline bool text_at_blank(Text text) {
    if (*text.at != '\\') return char_is_blank(*text.at);
    return text.at + 1 == text.end || char_is_blank(text.at[1]);
}

static inline bool text_at_word_end(Text text) {
    return text_is_empty(text) || text_at_blank(text) || *text.at == '#';
}

// Skips blanks, and tells whether anything but a comment is left.
static inline bool text_has_word(Text *line) {
    while (!text_is_empty(*line) && text_at_blank(*line)) line->at++;
    return !text_is_empty(*line) && *line->at != '#';
}

// Empty at the end of the line and at a comment.
static inline Text text_take_word(Text *line) {
    if (!text_has_word(line)) return (Text){line->at, line->at};
    const char *start = line->at;
    while (!text_is_empty(*line) && !text_at_blank(*line)) line->at++;
    return (Text){start, line->at};
}

static inline Text text_take_line(Text *rest, char newline) {
    const char *stop = memchr(rest->at, newline, text_length(*rest));
    Text line = {rest->at, stop ? stop : rest->end};
    rest->at = stop ? stop + 1 : rest->end;
    return line;
}

static inline bool text_is_continued(Text line, char newline) {
    while (!text_is_empty(line) && char_is_blank(line.end[-1]) && line.end[-1] != newline)
        line.end--;
    return !text_is_empty(line) && line.end[-1] == '\\';
}

// Takes a line and those that backslashes join to it. A backslash in a comment joins nothing.
static inline Text text_take_statement(Text *rest, char newline) {
    const char *start = rest->at;
    Text line;
    do line = text_take_line(rest, newline);
    while (text_is_continued(line, newline) && !memchr(line.at, '#', text_length(line)));
    return (Text){start, line.end};
}

// Takes a signed integer of at most 18 digits that starts right here, whatever follows it.
static inline bool text_take_integer(Text *text, int64_t *value) {
    Text rest = *text;
    bool negative = text_accept(&rest, '-');
    if (!negative) text_accept(&rest, '+');
    const char *digits = rest.at;
    uint64_t magnitude = 0;
    for (; !text_is_empty(rest) && char_is_digit(*rest.at); rest.at++)
        magnitude = 10 * magnitude + (uint64_t)(*rest.at - '0');
    if (rest.at == digits || rest.at - digits > 18) return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    *text = rest;
    return true;
}
