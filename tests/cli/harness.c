#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <spng.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// ---- The folder, and memory that lives as long -------------------------------------------------

typedef struct Block {
    struct Block *next;
    max_align_t bytes[];
} Block;

static char root[PATH_MAX];
static Block *blocks;
static json_t *documents;

static void *allocate(size_t size) {
    Block *block = calloc(1, sizeof *block + size);
    if (!block) abort();
    block->next = blocks;
    blocks = block;
    return block->bytes;
}

int enter_folder(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/limn-test-XXXXXX", temporary ? temporary : "/tmp");
    // The program's streams are kept one level up, so that they do not count as its files.
    if (!mkdtemp(root) || chdir(root) || mkdir("files", 0700) || chdir("files")) return -1;
    alarm(300); // ends a test that waits on a pipe which the program never opens
    documents = json_array();
    write_text("square.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
                             "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n");
    write_text("cameras.txt", "0 0 2 0 0 0 90\n0 0 3 0 0 0 90\n0 0 4 0 0 0 90\n");
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state) {
    (void)state;
    json_decref(documents);
    while (blocks) {
        Block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
    return chdir("/") || nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// ---- Running -----------------------------------------------------------------------------------

static pid_t start_program(const char *program, const char *arguments) {
    size_t size = strlen(arguments) + 1, count = 0;
    char **words = allocate((size + 2) * sizeof *words);
    char *rest = memcpy(allocate(size), arguments, size);
    words[count++] = (char *)program;
    while ((words[count] = strtok_r(rest, " ", &rest))) count++;

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "../out", flags, 0600);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "../errors", flags, 0600);
    pid_t process;
    int error = posix_spawn(&process, program, &streams, NULL, words, environ);
    posix_spawn_file_actions_destroy(&streams);
    assert_int_equal(error, 0);
    return process;
}

pid_t start_limn(const char *arguments) { return start_program(LIMN_PROGRAM, arguments); }

Run finish(pid_t process) {
    int status;
    assert_int_equal(waitpid(process, &status, 0), process);
    Run run = {WEXITSTATUS(status), read_file("../out"), read_file("../errors")};
    if (!WIFEXITED(status)) fail_msg("ended by signal %d: %s", WTERMSIG(status), run.errors.data);
    return run;
}

Run run_program(const char *program, const char *arguments) {
    return finish(start_program(program, arguments));
}

static Run run_expecting(int status, const char *arguments) {
    Run run = finish(start_limn(arguments));
    if (run.status != status)
        fail_msg("limn %s: status %d, not %d: %s", arguments, run.status, status, run.errors.data);
    return run;
}

static void assert_one_line(Bytes text) {
    if (strcspn(text.data, "\n") + 1 != text.size) fail_msg("not one line: %s", text.data);
}

Run run_limn(const char *arguments) { return run_expecting(0, arguments); }

json_t *run_json(const char *arguments) {
    Run run = run_limn(arguments);
    assert_one_line(run.out);
    json_t *document = json_loads(run.out.data, JSON_REJECT_DUPLICATES, NULL);
    assert_true(json_is_object(document));
    json_array_append_new(documents, document);
    return document;
}

void expect_failure(int status, const char *text, const char *arguments) {
    int files = count_files();
    Run run = run_expecting(status, arguments);
    assert_one_line(run.errors);
    assert_contains(run.errors.data, text);
    assert_int_equal(run.out.size, 0);
    assert_int_equal(count_files(), files);
}

void expect_bounds(const char *arguments, const double bounds[6]) {
    char command[256];
    snprintf(command, sizeof command, "info --json %s", arguments);
    json_t *found = json_object_get(run_json(command), "bounds");
    for (size_t i = 0; i < 6; i++) {
        json_t *corner = json_object_get(found, i < 3 ? "min" : "max");
        double value = json_number_value(json_array_get(corner, i % 3));
        if (fabs(value - bounds[i]) > 1e-5)
            fail_msg("%s: bound %zu is %g, not %g", command, i, value, bounds[i]);
    }
}

// ---- Checks ------------------------------------------------------------------------------------

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part)) fail_msg("'%s' is not in: %s", part, text ? text : "null");
}

void assert_near(double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance)) fail_msg("%.9g is not %.9g", value, expected);
}

double number_at(const json_t *object, const char *key) {
    if (!json_is_number(json_object_get(object, key))) fail_msg("%s is not a number", key);
    return json_number_value(json_object_get(object, key));
}

const char *string_at(const json_t *object, const char *key) {
    if (!json_is_string(json_object_get(object, key))) fail_msg("%s is not a string", key);
    return json_string_value(json_object_get(object, key));
}

// ---- Files -------------------------------------------------------------------------------------

static void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

void write_movers(const char *path, const char *first_clip) {
    // clang-format off
    static const float numbers[] = {
        -1, -1, 0,  1, -1, 0,  -1, 1, 0,  1, 1, 0, // a strip
        0, 1,  0, 0, 0,  4, 0, 0,                  // each clip's times and translations
        0, 2,  0, 0, 0,  0, -4, 0,
    };
    // clang-format on
    write_bytes("movers.bin", numbers, sizeof numbers);
    char text[2048];
    snprintf(
        text, sizeof text,
        "{'asset': {'version': '2.0'}, 'scenes': [{'nodes': [0, 1]}],"
        "'nodes': [{'mesh': 0, 'children': [2]}, {'mesh': 0},"
        "  {'camera': 0, 'translation': [0, 0, 5]}],"
        "'cameras': [{'type': 'perspective', 'perspective': {'yfov': 0.5, 'znear': 0.1}}],"
        "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}, 'mode': 5}]}],"
        "'animations': [{'name': '%s', 'samplers': [{'input': 1, 'output': 2}],"
        "  'channels': [{'sampler': 0, 'target': {'node': 0, 'path': 'translation'}}]},"
        "  {'name': 'Drop', 'samplers': [{'input': 3, 'output': 4}],"
        "  'channels': [{'sampler': 0, 'target': {'node': 1, 'path': 'translation'}}]}],"
        "'buffers': [{'uri': 'movers.bin', 'byteLength': 112}],"
        "'bufferViews': [{'buffer': 0, 'byteLength': 112}], 'accessors': ["
        "{'bufferView': 0, 'componentType': 5126, 'count': 4, 'type': 'VEC3'},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 2, 'type': 'SCALAR', 'byteOffset': 48},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 2, 'type': 'VEC3', 'byteOffset': 56},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 2, 'type': 'SCALAR', 'byteOffset': 80},"
        "{'bufferView': 0, 'componentType': 5126, 'count': 2, 'type': 'VEC3', 'byteOffset': 88}]}",
        first_clip);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    write_text(path, text);
}

Bytes read_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) fail_msg("%s is missing", path);
    Bytes bytes = {allocate((size_t)status.st_size + 1), (size_t)status.st_size};
    int file = open(path, O_RDONLY);
    assert_int_equal(read(file, bytes.data, bytes.size), bytes.size);
    close(file);
    return bytes;
}

bool same_bytes(Bytes a, Bytes b) { return a.size == b.size && !memcmp(a.data, b.data, a.size); }

int count_files(void) {
    DIR *folder = opendir(".");
    if (!folder) abort();
    int count = -2; // . and ..
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static Picture decode_png(Bytes file) {
    spng_ctx *decoder = spng_ctx_new(0);
    struct spng_ihdr header;
    spng_set_png_buffer(decoder, file.data, file.size);
    assert_int_equal(spng_get_ihdr(decoder, &header), 0);
    size_t count = (size_t)header.width * header.height * 4;
    uint8_t *bytes = allocate(count);
    assert_int_equal(spng_decode_image(decoder, bytes, count, SPNG_FMT_RGBA8, 0), 0);
    spng_ctx_free(decoder);

    Picture picture = {(int)header.width, (int)header.height, 4, allocate(count * sizeof(float))};
    for (size_t i = 0; i < count; i++) picture.values[i] = bytes[i];
    return picture;
}

static Picture decode_pfm(Bytes file) {
    Picture picture = {.channels = file.data[1] == 'F' ? 3 : 1};
    char *at = file.data + 2;
    picture.width = (int)strtol(at, &at, 10);
    picture.height = (int)strtol(at, &at, 10);
    assert_true(strtod(at, &at) < 0); // little-endian

    size_t row = (size_t)picture.width * picture.channels * sizeof(float), rows = picture.height;
    assert_ptr_equal(at + 1 + rows * row, file.data + file.size);
    picture.values = allocate(rows * row);
    for (size_t y = 0; y < rows; y++)
        memcpy((char *)picture.values + y * row, at + 1 + (rows - 1 - y) * row, row);
    return picture;
}

Picture read_picture(const char *path) {
    Bytes file = read_file(path);
    return file.data[0] == 'P' ? decode_pfm(file) : decode_png(file);
}

const float *pixel_at(Picture picture, int x, int y) {
    return picture.values + ((size_t)y * picture.width + x) * picture.channels;
}
