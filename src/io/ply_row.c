// Reads one row of a PLY element, in any of the three encodings.
#include "io/ply.h"

#include <stdarg.h>
#include <stdio.h>

limn_result lm_fail_in_ply_row(const PlyFile *ply, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    bool is_text = ply->encoding == PLY_ASCII;
    size_t place = is_text ? lm_line_number(&ply->file, ply->rest.at)
                           : (size_t)(ply->rest.at - (const char *)ply->loader->file.bytes);
    return lm_load_fail(ply->loader, LIMN_ERROR_FORMAT, "%s %zu: %.*s %zu: %s",
                        is_text ? "line" : "byte", place, LM_QUOTE(ply->element->name), ply->row,
                        cause);
}

static inline double decode_ply_value(const char *bytes, PlyType type, bool swap) {
    if (type == PLY_INT8) return (int8_t)*bytes;
    if (type == PLY_UINT8) return (uint8_t)*bytes;
    if (type == PLY_INT16 || type == PLY_UINT16) {
        uint16_t bits;
        memcpy(&bits, bytes, sizeof bits);
        if (swap) bits = __builtin_bswap16(bits);
        return type == PLY_INT16 ? (int16_t)bits : bits;
    }
    if (type == PLY_DOUBLE) {
        union {
            uint64_t bits;
            double number;
        } wide;
        memcpy(&wide, bytes, sizeof wide);
        if (swap) wide.bits = __builtin_bswap64(wide.bits);
        return wide.number;
    }
    union {
        uint32_t bits;
        int32_t integer;
        float number;
    } word;
    memcpy(&word, bytes, sizeof word);
    if (swap) word.bits = __builtin_bswap32(word.bits);
    if (type == PLY_FLOAT) return word.number;
    return type == PLY_INT32 ? (double)word.integer : (double)word.bits;
}

static inline bool take_ply_value(PlyFile *ply, PlyType type, double *value) {
    if (ply->encoding == PLY_ASCII) return lm_take_number(&ply->rest, value);
    if (text_length(ply->rest) < ply_type_size(type)) return false;
    *value = decode_ply_value(ply->rest.at, type, ply->encoding == PLY_BIG_ENDIAN);
    ply->rest.at += ply_type_size(type);
    return true;
}

static limn_result fail_on_ply_value(PlyFile *ply) {
    if (ply->encoding != PLY_ASCII || !text_has_word(&ply->rest))
        return lm_fail_in_ply_row(ply, "the data is cut short");
    Text ahead = ply->rest, word = text_take_word(&ahead);
    return lm_fail_in_ply_row(ply, "'%.*s' is not a number", LM_QUOTE(word));
}

static limn_result read_ply_list(PlyFile *ply, const PlyProperty *property) {
    double length;
    if (!take_ply_value(ply, property->length_type, &length)) return fail_on_ply_value(ply);
    size_t smallest = ply->encoding == PLY_ASCII ? 2 : ply_type_size(property->type);
    if (!(length >= 0 && length * (double)smallest <= (double)text_length(ply->rest)))
        return lm_fail_in_ply_row(ply, "a list of %.0f values does not fit the file", length);

    size_t count = (size_t)length;
    PlyList *list = property->role == PLY_INDICES      ? &ply->indices
                    : property->role == PLY_CORNER_UVS ? &ply->corner_uvs
                                                       : NULL;
    if (list) {
        if (count > list->capacity && !lm_reserve(ply->loader->context, &list->values,
                                                  &list->capacity, count, sizeof(double)))
            return load_out_of_memory(ply->loader);
        list->count = count;
    }
    for (size_t i = 0; i < count; i++)
        if (!take_ply_value(ply, property->type,
                            list ? &list->values[i] : &ply->values[PLY_UNKNOWN]))
            return fail_on_ply_value(ply);
    return LIMN_OK;
}

limn_result lm_read_ply_row(PlyFile *ply, const PlyElement *element, size_t row) {
    ply->element = element;
    ply->row = row;
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &element->properties[i];
        if (property->is_list)
            LM_TRY(read_ply_list(ply, property));
        else if (!take_ply_value(ply, property->type, &ply->values[property->role]))
            return fail_on_ply_value(ply);
    }
    return LIMN_OK;
}
