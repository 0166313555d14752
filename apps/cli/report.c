#include "report.h"

#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *must_have(void *memory) {
    if (memory) return memory;
    fputs("limn: out of memory\n", stderr);
    exit(STATUS_FAILED);
}

static char *format_harmlessly(const char *format, va_list arguments) {
    char *raw;
    if (vasprintf(&raw, format, arguments) < 0) raw = NULL;
    char *text = harmless_text(must_have(raw));
    free(raw);
    return text;
}

static void write_line(FILE *stream, const char *prefix, const char *format, va_list arguments) {
    char *text = format_harmlessly(format, arguments);
    fprintf(stream, "%s%s\n", prefix, text);
    free(text);
}

void print_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, "limn: ", format, arguments);
    va_end(arguments);
}

void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stdout, "", format, arguments);
    va_end(arguments);
}

void report_progress(const Report *report, const char *format, ...) {
    if (report->quiet) return;
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, "", format, arguments);
    va_end(arguments);
}

void report_warning(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_harmlessly(format, arguments);
    va_end(arguments);
    json_array_append_new(report->warnings, must_have(json_string(text)));
    report_progress(report, "limn: warning: %s", text);
    free(text);
}

Status check(const limn_context *context, limn_result result) {
    return result == LIMN_OK ? STATUS_DONE : FAILURE("%s", limn_error_message(context));
}

Status check_warnings(const Report *report) {
    const char *first = json_string_value(json_array_get(report->warnings, 0));
    if (!report->strict || !first) return STATUS_DONE;
    if (report->quiet) return FAILURE("%s (a warning, but --strict is set)", first);
    return FAILURE("stopped by --strict, which allows no warnings");
}

json_t *text_to_json(const char *text) {
    char *harmless = harmless_text(text ? text : "");
    json_t *string = must_have(json_string(harmless));
    free(harmless);
    return string;
}

void print_json(const Report *report, json_t *object) {
    json_object_set(must_have(object), "warnings", report->warnings);
    json_dumpf(object, stdout, JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(object);
}
