// What the readers of animated formats share.
#pragma once

#include "io/loader.h"

// The bones that a mesh's vertices follow, packed as in its description.
typedef struct Influences {
    uint16_t (*bones)[VERTEX_BONES];
    float (*weights)[VERTEX_BONES];
} Influences;

// Gives the description's vertices no weights yet, in the loader's memory.
limn_result lm_start_influences(Loader *loader, limn_mesh_desc *desc, Influences *influences);
// Keeps the largest weights, and warns once in a load if there are more.
void lm_add_influence(Loader *loader, Influences influences, size_t vertex, uint16_t bone,
                      float weight);

// Places a node by a matrix. One that clips move is split into a joint, which loses any shear.
void lm_place_node_by_matrix(limn_node *node, const limn_transform *matrix, bool is_animated);
