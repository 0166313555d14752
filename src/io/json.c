#include "io/json.h"

#include <stdarg.h>
#include <stdio.h>

enum { JSON_MESSAGE_SIZE = 640 };

limn_result lm_parse_json(Loader *loader, Text text, Json *root) {
    TextFile file = lm_text_file(text.at, text_length(text));
    const char *fault = lm_text_encoding_fault(&file);
    if (fault) return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line 1: %s", fault);
    // Some writers pad with zeros.
    while (!text_is_empty(file.text) && char_is_blank(file.text.end[-1])) file.text.end--;

    json_error_t error;
    *root = (Json){.loader = loader};
    root->value = json_loadb(file.text.at, text_length(file.text), JSON_DECODE_INT_AS_REAL, &error);
    if (root->value) return LIMN_OK;
    if (json_error_code(&error) == json_error_out_of_memory) return load_out_of_memory(loader);
    return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line %d, column %d: invalid JSON: %s",
                        error.line, error.column, error.text);
}

static void append_json_path(const Json *place, char *message) {
    if (!place->parent) return;
    append_json_path(place->parent, message);
    size_t length = strlen(message), room = JSON_MESSAGE_SIZE - length;
    if (place->key)
        snprintf(message + length, room, "%s%s", length ? "." : "", place->key);
    else
        snprintf(message + length, room, "[%zu]", place->index);
}

static void format_json_message(const Json *place, char *message, const char *format,
                                va_list arguments) {
    char cause[JSON_MESSAGE_SIZE / 2 + 128];
    vsnprintf(cause, sizeof cause, format, arguments);
    *message = 0;
    append_json_path(place, message);
    size_t length = strlen(message);
    snprintf(message + length, JSON_MESSAGE_SIZE - length, "%s%s", length ? ": " : "", cause);
}

limn_result lm_json_fail(const Json *place, const char *format, ...) {
    char message[JSON_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_json_message(place, message, format, arguments);
    va_end(arguments);
    return lm_load_fail(place->loader, LIMN_ERROR_FORMAT, "%s", message);
}

void lm_json_warn(const Json *place, const char *format, ...) {
    char message[JSON_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_json_message(place, message, format, arguments);
    va_end(arguments);
    lm_load_warn(place->loader, "%s", message);
}

// Whether the value is there and `matches`. One that is there and does not fails the load.
static bool expect_json(const Json *place, bool matches, const char *expected) {
    if (place->value && !matches) lm_json_fail(place, "expected %s", expected);
    return matches;
}

Json lm_json_member(const Json *object, const char *key) {
    expect_json(object, json_is_object(object->value), "an object");
    json_t *value = json_object_get(object->value, key);
    return (Json){object->loader, json_is_null(value) ? NULL : value, object, key, 0};
}

Json lm_json_item(const Json *array, size_t index) {
    return (Json){array->loader, json_array_get(array->value, index), array, NULL, index};
}

size_t lm_json_length(const Json *array) {
    expect_json(array, json_is_array(array->value), "an array");
    return json_array_size(array->value);
}

void lm_json_require(const Json *object, const char *key) {
    if (!lm_json_member(object, key).value) lm_json_fail(object, "'%s' is missing", key);
}

const char *lm_json_string(const Json *object, const char *key, const char *fallback) {
    Json member = lm_json_member(object, key);
    bool present = expect_json(&member, json_is_string(member.value), "a string");
    return present ? json_string_value(member.value) : fallback;
}

bool lm_json_flag(const Json *object, const char *key) {
    Json member = lm_json_member(object, key);
    expect_json(&member, json_is_boolean(member.value), "true or false");
    return json_is_true(member.value);
}

static double json_as_number(const Json *place, double fallback) {
    bool present = expect_json(place, json_is_number(place->value), "a number");
    return present ? json_number_value(place->value) : fallback;
}

static uint64_t json_as_count(const Json *place, uint64_t fallback) {
    double value = json_as_number(place, -1);
    bool whole = value >= 0 && value <= 0x1p53 && value == floor(value);
    return expect_json(place, whole, "a whole number from 0 to 2^53") ? (uint64_t)value : fallback;
}

double lm_json_number(const Json *object, const char *key, double fallback) {
    Json member = lm_json_member(object, key);
    return json_as_number(&member, fallback);
}

uint64_t lm_json_count(const Json *object, const char *key, uint64_t fallback) {
    Json member = lm_json_member(object, key);
    return json_as_count(&member, fallback);
}

void lm_json_numbers(const Json *object, const char *key, double *values, size_t count) {
    Json array = lm_json_member(object, key);
    if (array.value && lm_json_length(&array) != count)
        lm_json_fail(&array, "expected %zu numbers", count);
    for (size_t i = 0; i < count; i++) {
        Json item = lm_json_item(&array, i);
        values[i] = json_as_number(&item, values[i]);
    }
}

Json lm_json_follow(const Json *index, const Json *array) {
    size_t length = lm_json_length(array);
    uint64_t number = json_as_count(index, UINT64_MAX);
    if (index->value && number >= length)
        lm_json_fail(index, "index %llu is out of range, since '%s' has %zu",
                     (unsigned long long)number, array->key, length);
    return lm_json_item(array, (size_t)LM_MIN(number, length));
}

Json lm_json_reference(const Json *object, const char *key, const Json *array) {
    Json index = lm_json_member(object, key);
    return lm_json_follow(&index, array);
}
