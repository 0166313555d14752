// A plain evaluation of the glTF specification's formulas in double precision. It reads the file
// itself, shares no code with the library, and trusts the file to be valid and uncompressed.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Reference {
    json_t *root;
    uint8_t **buffers;
    double **accessors; // each one's numbers, packed
} Reference;

typedef struct ReferencePoints {
    double (*points)[3]; // the caller frees them
    size_t count;
} ReferencePoints;

// Only the document, which is enough to tell what a file holds. The caller releases it.
json_t *read_gltf_document(const char *path);

Reference open_reference(const char *path);
void close_reference(Reference *reference);

// The corners of a node's triangles in the scene. A negative animation leaves the nodes at rest.
ReferencePoints reference_corners(const Reference *reference, size_t node, int animation,
                                  double time);
// The keys' times of one of an animation's samplers.
const double *reference_times(const Reference *reference, int animation, size_t sampler,
                              size_t *count);
