// Runs the real program in a temporary folder, and reads what it printed and wrote.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jansson.h>
#include <sys/types.h>

// Each test starts in a new folder that holds two files:
//   square.obj   a square from (-1, -1, 0) to (1, 1, 0) that faces +Z, with UVs
//   cameras.txt  three cameras that face it from 2, 3 and 4 away
#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

// Whatever these functions return lives until the test ends.

typedef struct Bytes {
    char *data; // followed by a zero
    size_t size;
} Bytes;

typedef struct Run {
    int status;
    Bytes out, errors;
} Run;

// `arguments` are split at spaces; no shell is involved.
Run run_program(const char *program, const char *arguments);
pid_t start_limn(const char *arguments);
Run finish(pid_t process);

// Expects success.
Run run_limn(const char *arguments);
// Expects success and one JSON object on one line.
json_t *run_json(const char *arguments);
// Expects `status`, a single line of error that contains `text`, no other output and no new file.
void expect_failure(int status, const char *text, const char *arguments);

// Expects `limn info` to give these bounds: the least x, y and z, and then the greatest.
void expect_bounds(const char *arguments, const double bounds[6]);

void assert_contains(const char *text, const char *part);
void assert_near(double value, double expected, double tolerance);
double number_at(const json_t *object, const char *key);
const char *string_at(const json_t *object, const char *key);

void write_text(const char *path, const char *text);
// A glTF file, and movers.bin, with two squares like square.obj. The first clip slides one by 4
// along X in a second, with a camera 5 in front of it. "Drop" lowers the other by 4 in two seconds.
void write_movers(const char *path, const char *first_clip);
Bytes read_file(const char *path);
bool same_bytes(Bytes a, Bytes b);
int count_files(void);

typedef struct Picture {
    int width, height, channels;
    float *values; // the top row first; 0..255 for PNG, which always gets four channels
} Picture;

// Reads PNG or PFM.
Picture read_picture(const char *path);
const float *pixel_at(Picture picture, int x, int y);
