// Place files: a model a line, with where it stands and what it plays.
#include "io/assets.h"

#include <math.h>

// A line as it is spelled.
typedef struct PlaceLine {
    Text model, clip;
    double numbers[9];
    double time; // NaN unless given
} PlaceLine;

typedef struct PlaceList {
    limn_context *context;
    const char *path;
    AssetFolders folders;
    limn_placement *placements;
    size_t count, capacity;
    char *names; // each placement's path and clip, with their zeros
    size_t names_size, names_capacity;
} PlaceList;

static bool take_place_key(Text *line, const char *key) {
    size_t length = strlen(key);
    if (text_length(*line) < length || memcmp(line->at, key, length) != 0) return false;
    line->at += length;
    return true;
}

// Takes a word, or anything between quotes. Empty if they are not closed.
static Text take_place_name(Text *line) {
    if (!text_accept(line, '"'))
        return text_at_word_end(*line) ? (Text){line->at, line->at} : text_take_word(line);
    const char *start = line->at, *quote = memchr(start, '"', text_length(*line));
    if (quote) line->at = quote + 1;
    return (Text){start, quote ? quote : start};
}

static bool starts_place_fields(Text line) {
    Text word = text_take_word(&line);
    double number;
    // With commas too, so that the message is about them and not about a missing model.
    const char *comma = memchr(word.at, ',', text_length(word));
    if (comma) word.end = comma;
    return memchr(word.at, '=', text_length(word)) || lm_take_number(&word, &number);
}

// Without quotes, a path runs on over spaces until a field follows a word with an extension.
static Text take_place_model(Text *line) {
    if (*line->at == '"') return take_place_name(line);
    Text model = {line->at, line->at}, word;
    do {
        word = text_take_word(line);
        model.end = word.end;
    } while (text_has_word(line) &&
             !(memchr(word.at, '.', text_length(word)) && starts_place_fields(*line)));
    return model;
}

// Returns null, or what is wrong with the line.
static const char *parse_place_line(Text text, PlaceLine *line) {
    *line = (PlaceLine){.model = take_place_model(&text),
                        .clip = text_from_string(""),
                        .numbers = {[6] = 1},
                        .time = NAN};
    if (text_is_empty(line->model)) return "expected a model's path between the quotes";
    size_t count = 0;
    while (count < LM_COUNT(line->numbers) && lm_take_number(&text, &line->numbers[count]))
        if (!isfinite(line->numbers[count++])) return "a number is not finite";
    if (count < 9) line->numbers[7] = line->numbers[8] = line->numbers[6];

    bool has_form = count % 3 == 0 || count == 7;
    while (has_form && text_has_word(&text)) {
        if (text_is_empty(line->clip) && take_place_key(&text, "animation=")) {
            line->clip = take_place_name(&text);
            if (text_is_empty(line->clip)) return "animation= needs a clip's name or index";
        } else if (isnan(line->time) && take_place_key(&text, "time=")) {
            if (!lm_take_number(&text, &line->time) || !isfinite(line->time))
                return "time= needs a number of seconds";
        } else {
            has_form = false;
        }
    }
    if (!has_form)
        return "expected MODEL [X Y Z [RX RY RZ [SCALE | SX SY SZ]]] [animation=NAME] "
               "[time=SECONDS], with spaces between";
    if (line->numbers[6] == 0 || line->numbers[7] == 0 || line->numbers[8] == 0)
        return "a scale is 0";
    return NULL;
}

static limn_transform place_line_transform(const PlaceLine *line) {
    static const limn_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const double *v = line->numbers;
    limn_transform transform = limn_scaling((limn_vec3){v[6], v[7], v[8]});
    for (int i = 0; i < 3; i++)
        transform = limn_compose(limn_rotation(axes[i], v[3 + i]), transform);
    return limn_compose(limn_translation((limn_vec3){v[0], v[1], v[2]}), transform);
}

static bool keep_place_name(PlaceList *list, Text name) {
    size_t length = strnlen(name.at, text_length(name));
    if (!lm_reserve(list->context, &list->names, &list->names_capacity,
                    list->names_size + length + 1, 1))
        return false;
    memcpy(list->names + list->names_size, name.at, length);
    list->names_size += length;
    list->names[list->names_size++] = 0;
    return true;
}

static limn_result add_place_line(PlaceList *list, Text text, size_t number) {
    PlaceLine line;
    const char *fault = parse_place_line(text, &line);
    if (fault)
        return lm_fail(list->context, LIMN_ERROR_FORMAT, "%s: line %zu: %s", list->path, number,
                       fault);
    char found[PATH_MAX];
    if (!lm_find_asset(&list->folders, NULL, line.model, found)) {
        bool has_own_folders = !list->folders.has_root && !list->folders.refusal;
        return lm_fail(list->context, LIMN_ERROR_FILE, "%s: line %zu: model '%.*s': %s", list->path,
                       number, LM_QUOTE(line.model),
                       has_own_folders ? "not found in this file's folder or below it "
                                         "(--asset-root allows another)"
                                       : lm_missing_asset_cause(&list->folders));
    }
    if (!lm_reserve(list->context, &list->placements, &list->capacity, list->count + 1,
                    sizeof *list->placements) ||
        !keep_place_name(list, text_from_string(found)) || !keep_place_name(list, line.clip))
        return fail_out_of_memory(list->context);
    list->placements[list->count++] = (limn_placement){.transform = place_line_transform(&line),
                                                       .has_time = !isnan(line.time),
                                                       .time = isnan(line.time) ? 0 : line.time,
                                                       .line = number};
    return LIMN_OK;
}

static limn_result parse_place_list(PlaceList *list, TextFile file) {
    const char *fault = lm_text_encoding_fault(&file);
    if (fault) return lm_fail(list->context, LIMN_ERROR_FORMAT, "%s: %s", list->path, fault);
    Text rest = file.text;
    for (size_t number = 1; !text_is_empty(rest); number++) {
        Text line = text_take_line(&rest, file.newline);
        if (text_has_word(&line)) LM_TRY(add_place_line(list, line, number));
    }
    return LIMN_OK;
}

// The names follow the array in one block, which the caller can free in one call.
static limn_result pack_place_list(const PlaceList *list, limn_placement **placements) {
    if (!list->count)
        return lm_fail(list->context, LIMN_ERROR_FORMAT, "%s: names no model", list->path);
    limn_placement *packed =
        lm_allocate(list->context, list->count * sizeof *packed + list->names_size, 1);
    if (!packed) return fail_out_of_memory(list->context);
    const char *name = memcpy(packed + list->count, list->names, list->names_size);
    for (size_t i = 0; i < list->count; i++) {
        const char *clip = name + strlen(name) + 1;
        packed[i] = list->placements[i];
        packed[i].path = name;
        packed[i].clip = *clip ? clip : NULL;
        name = clip + strlen(clip) + 1;
    }
    *placements = packed;
    return LIMN_OK;
}

limn_result limn_load_placements(limn_context *context, const char *path, const char *asset_root,
                                 limn_placement **placements, size_t *count) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!path || !placements || !count)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading placements needs a path and outputs");

    FileData file;
    LM_TRY(lm_read_file(context, path, &file));
    PlaceList list = {.context = context, .path = path};
    FileOffers offers = {.context = context, .desc = &(limn_load_desc){.asset_root = asset_root}};
    limn_result result = lm_find_asset_folders(path, &offers, &list.folders);
    if (result == LIMN_OK) result = parse_place_list(&list, lm_text_file(file.bytes, file.size));
    if (result == LIMN_OK) result = pack_place_list(&list, placements);
    if (result == LIMN_OK) *count = list.count;
    lm_close_file(context, &file);
    lm_free(context, list.placements);
    lm_free(context, list.names);
    return result;
}
