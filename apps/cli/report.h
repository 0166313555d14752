// What the program tells its user: exit statuses, errors, warnings, text and JSON. File names and
// names from files are untrusted, so all of it passes through harmless_text.
#pragma once

#include "limn/io.h"

#include <jansson.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried = (call);                                                                     \
        if (tried != STATUS_DONE) return tried;                                                    \
    } while (0)

// The exit status. Whoever first returns a failure has printed its cause.
typedef enum Status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE } Status;

typedef struct Report {
    bool quiet, strict;
    json_t *warnings;
} Report;

PRINTF_LIKE(1) void print_error(const char *format, ...);
#define FAILURE(...) (print_error(__VA_ARGS__), STATUS_FAILED)
#define WRONG_USAGE(...) (print_error(__VA_ARGS__), STATUS_USAGE)

// Turns the result of a library call into a status.
Status check(const limn_context *context, limn_result result);

// Ends the program if `memory` is null. For small allocations, whose size no input decides.
__attribute__((returns_nonnull)) void *must_have(void *memory);

PRINTF_LIKE(2) void report_warning(Report *report, const char *format, ...);
PRINTF_LIKE(2) void report_progress(const Report *report, const char *format, ...);
// Fails if there have been warnings and --strict is set.
Status check_warnings(const Report *report);

PRINTF_LIKE(1) void print_line(const char *format, ...);

// A JSON string of any bytes; null gives "".
json_t *text_to_json(const char *text);
// Prints an object on one line with the warnings added, and frees it.
void print_json(const Report *report, json_t *object);
