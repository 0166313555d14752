#include "io/cube_map.h"

#include "base/jobs.h"
#include "base/vector.h"

#include <stdlib.h>

// As floats, this takes 128 MB.
enum { WIDEST_PANORAMA = 4096 };

// As seen from inside the cube, in its own left-handed axes: right, up and ahead.
typedef struct CubeFace {
    Vec3 middle, right, down;
} CubeFace;

static const CubeFace cube_faces[CUBE_FACES] = {
    {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
    {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
    {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}},
};

typedef struct FaceProjection {
    const CubeFace *axes;
    const limn_image *face, *panorama;
    float headings[WIDEST_PANORAMA][2]; // the sine and cosine of each column's longitude
} FaceProjection;

bool lm_create_panorama(int face_size, limn_image *panorama) {
    int width = LM_CLAMP(4 * face_size, 64, WIDEST_PANORAMA);
    *panorama = (limn_image){.width = width, .height = width / 2, .format = LIMN_FORMAT_RGBA32F};
    panorama->pixels = calloc((size_t)width * (size_t)width / 2, 4 * sizeof(float));
    return panorama->pixels != NULL;
}

// Bilinear, at a point whose coordinates run from -1 to 1.
static void sample_cube_face(const limn_image *face, double u, double v, float *color) {
    double x = LM_CLAMP((u + 1) / 2 * face->width - 0.5, 0, face->width - 1);
    double y = LM_CLAMP((v + 1) / 2 * face->height - 0.5, 0, face->height - 1);
    int left = (int)x, top = (int)y;
    int right = LM_MIN(left + 1, face->width - 1), bottom = LM_MIN(top + 1, face->height - 1);
    float across = (float)(x - left), down = (float)(y - top);
    const float *upper = image_row(face, top), *lower = image_row(face, bottom);
    for (int c = 0; c < 4; c++) {
        float above = upper[4 * left + c] * (1 - across) + upper[4 * right + c] * across;
        float below = lower[4 * left + c] * (1 - across) + lower[4 * right + c] * across;
        color[c] = above * (1 - down) + below * down;
    }
}

static void project_panorama_row(void *shared, size_t y, int worker) {
    (void)worker;
    const FaceProjection *projection = shared;
    const limn_image *panorama = projection->panorama;
    const CubeFace *axes = projection->axes;
    double angle = LM_PI * ((double)y + 0.5) / panorama->height;
    double radius = sin(angle), height = cos(angle);
    float *row = image_row(panorama, (int)y);
    for (int x = 0; x < panorama->width; x++) {
        const float *heading = projection->headings[x];
        Vec3 direction = {radius * heading[0], height, radius * heading[1]};
        double depth = vec3_dot(direction, axes->middle);
        double u = vec3_dot(direction, axes->right), v = vec3_dot(direction, axes->down);
        if (fabs(u) <= depth && fabs(v) <= depth)
            sample_cube_face(projection->face, u / depth, v / depth, &row[4 * x]);
    }
}

void lm_project_cube_face(limn_context *context, int index, const limn_image *face,
                          const limn_image *panorama) {
    FaceProjection projection = {.axes = &cube_faces[index], .face = face, .panorama = panorama};
    for (int x = 0; x < panorama->width; x++) {
        double longitude = 2 * LM_PI * ((x + 0.5) / panorama->width - 0.5);
        projection.headings[x][0] = (float)sin(longitude);
        projection.headings[x][1] = (float)cos(longitude);
    }
    lm_parallel_for(context, (size_t)panorama->height, project_panorama_row, &projection);
}
