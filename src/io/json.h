// Typed access to a JSON document, for readers that must say where a value is wrong.
//
// A wrong value fails the load with its path, such as "meshes[2].primitives[0].mode", and yields
// the default. So a reader takes several values in a row, and checks the loader's status before it
// relies on any. A member of something absent is absent.
#pragma once

#include "io/loader.h"

#include <jansson.h>

// A value and the way to it. It must not outlive its parent.
typedef struct Json {
    Loader *loader;
    json_t *value; // null if absent
    const struct Json *parent;
    const char *key; // null in an array
    size_t index;
} Json;

// The caller releases `root->value` with json_decref.
limn_result lm_parse_json(Loader *loader, Text text, Json *root);

limn_result lm_json_fail(const Json *place, const char *format, ...) LM_PRINTF(2);
void lm_json_warn(const Json *place, const char *format, ...) LM_PRINTF(2);

Json lm_json_member(const Json *object, const char *key);
Json lm_json_item(const Json *array, size_t index);
size_t lm_json_length(const Json *array);

// Fails unless the object has the member.
void lm_json_require(const Json *object, const char *key);

// Each reads a member of an object.
const char *lm_json_string(const Json *object, const char *key, const char *fallback);
bool lm_json_flag(const Json *object, const char *key);
double lm_json_number(const Json *object, const char *key, double fallback);
// A whole number from 0 to 2^53.
uint64_t lm_json_count(const Json *object, const char *key, uint64_t fallback);
// Leaves the values alone if it is absent.
void lm_json_numbers(const Json *object, const char *key, double *values, size_t count);

// Gives the item of `array` whose index is the value, or the member; absent if that is.
Json lm_json_follow(const Json *index, const Json *array);
Json lm_json_reference(const Json *object, const char *key, const Json *array);
