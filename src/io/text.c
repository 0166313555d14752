#include "io/text.h"

TextFile lm_text_file(const void *bytes, size_t size) {
    Text text = {bytes, (const char *)bytes + size};
    if (size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) text.at += 3;

    // A line feed at the very end says nothing: editors append one to any file.
    size_t length = text_length(text);
    bool returns_only =
        length > 2 && !memchr(text.at, '\n', length - 1) && memchr(text.at, '\r', length - 2);
    return (TextFile){text, returns_only ? '\r' : '\n'};
}

const char *lm_text_encoding_fault(const TextFile *file) {
    const char *start = file->text.at;
    size_t length = text_length(file->text);
    if (length >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return "the text is UTF-16; save it as UTF-8";
    if (length && memchr(start, 0, LM_MIN(length, 16))) return "binary data where text belongs";
    return NULL;
}

size_t lm_line_number(const TextFile *file, const char *place) {
    size_t number = 1;
    for (const char *at = file->text.at; at < place; at++) number += *at == file->newline;
    return number;
}

Text lm_take_chunk(Text *rest, char newline, size_t size) {
    Text lines = {rest->at, NULL};
    rest->at += LM_MIN(size, text_length(*rest));
    do lines.end = text_take_line(rest, newline).end;
    while (!text_is_empty(*rest) && text_is_continued(lines, newline));
    return (Text){lines.at, rest->at};
}

bool lm_text_is(Text text, const char *word) {
    for (; !text_is_empty(text) && *word; text.at++, word++)
        if (char_to_lower(*text.at) != char_to_lower(*word)) return false;
    return text_is_empty(text) && !*word;
}

bool lm_text_ends_with(Text text, const char *ending) {
    size_t length = strlen(ending);
    return text_length(text) >= length && lm_text_is((Text){text.end - length, text.end}, ending);
}

int lm_hex_digit(char c) {
    if (char_is_digit(c)) return c - '0';
    c = char_to_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

// Exporters put "#25" and "#ff8000" into names, so those do not start a comment.
static bool text_at_number_sign(Text text) {
    const char *digits = ++text.at;
    while (!text_is_empty(text) && lm_hex_digit(*text.at) >= 0) text.at++;
    return text.at > digits && (char_is_digit(*digits) || text.at - digits == 6);
}

Text lm_take_name(Text *line) {
    text_has_word(line);
    Text name = {line->at, line->at};
    while (text_has_word(line) || (!text_is_empty(*line) && text_at_number_sign(*line))) {
        while (!text_is_empty(*line) && !text_at_blank(*line)) line->at++;
        name.end = line->at;
    }
    return name;
}

// ---- Numbers -----------------------------------------------------------------------------------

// Correctly rounded for up to 15 digits and small exponents, where both factors are exact
// (Clinger, "How to Read Floating Point Numbers Accurately"), and within two ulps otherwise.
static double scale_by_power_of_ten(double value, int64_t exponent) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (exponent <= 0 && exponent >= -22) return value / exact[-exponent];
    if (exponent > 0 && exponent <= 22) return value * exact[exponent];
    return value == 0 ? 0 : value * pow(10, (double)exponent);
}

// Appends digits to the mantissa while they fit, and returns how many did not.
static inline int64_t take_mantissa_digits(Text *text, uint64_t *mantissa) {
    int64_t dropped = 0;
    for (; !text_is_empty(*text) && char_is_digit(*text->at); text->at++) {
        if (*mantissa < 100000000000000000)
            *mantissa = 10 * *mantissa + (uint64_t)(*text->at - '0');
        else
            dropped++;
    }
    return dropped;
}

// Takes "e5" or "E-05", and also "-e5", which some files have for "e-5".
static bool take_exponent(Text *text, int64_t *exponent) {
    bool negative = text_accept(text, '-');
    if (!negative) text_accept(text, '+');
    int64_t power;
    if (!text_accept(text, 'e') && !text_accept(text, 'E')) return false;
    if (!text_take_integer(text, &power)) return false;
    *exponent += negative ? -power : power;
    return text_at_word_end(*text);
}

static bool take_finite_number(Text *text, double *value) {
    const char *start = text->at;
    uint64_t mantissa = 0;
    int64_t exponent = take_mantissa_digits(text, &mantissa);
    bool has_point = text_accept(text, '.');
    if (has_point) {
        const char *fraction = text->at;
        exponent += take_mantissa_digits(text, &mantissa);
        exponent -= text->at - fraction;
    }
    if (text->at - start == has_point) return false;
    bool at_end = text_is_empty(*text) || text_at_blank(*text);
    if (!at_end && *text->at == '#' && text->at[-1] == '.') return false; // as in 1.#INF
    if (!at_end && *text->at != '#' && !take_exponent(text, &exponent)) return false;
    *value = scale_by_power_of_ten((double)(int64_t)mantissa, exponent);
    return true;
}

// The spellings of glibc and of Microsoft's C library.
static bool take_non_finite_number(Text *text, double *value) {
    if (text_at_word_end(*text)) return false;
    Text word = text_take_word(text);
    bool infinite = lm_text_is(word, "inf") || lm_text_is(word, "infinity");
    *value = infinite ? INFINITY : NAN;
    return infinite || lm_text_is(word, "nan") || lm_text_is(word, "nan(ind)") ||
           (text_length(word) > 3 && memcmp(word.at, "1.#", 3) == 0);
}

bool lm_take_number(Text *line, double *value) {
    if (!text_has_word(line)) return false;
    Text digits = *line;
    bool negative = *digits.at == '-';
    digits.at += negative | (*digits.at == '+');

    Text rest = digits;
    double magnitude;
    if (!take_finite_number(&rest, &magnitude)) {
        rest = digits;
        if (!take_non_finite_number(&rest, &magnitude)) return false;
    }
    *value = copysign(magnitude, 0.5 - negative);
    *line = rest;
    return true;
}
