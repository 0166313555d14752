// Moves the vertices of a skinned mesh to where its joints hold them at rest.
#pragma once

#include "io/loader.h"

enum { JOINTS_PER_VERTEX = 4 };

// A zeroed one follows the first joint.
typedef struct Influences {
    uint32_t joints[JOINTS_PER_VERTEX];
    float weights[JOINTS_PER_VERTEX];
} Influences;

typedef struct Skin {
    limn_transform *joints; // each from the mesh's space to the file's
    size_t joint_count;     // zero if the mesh has no skin
} Skin;

// Keeps the largest weights, and warns once in a load if there are more.
void lm_add_influence(Loader *loader, Influences *vertex, uint32_t joint, float weight);

// The transform of the posed mesh's instance. It takes over what floats would lose: the distance
// from the origin, and a mirroring.
limn_transform lm_skin_placement(const Skin *skin);

// Poses packed arrays in place. The normals and tangents may be null.
void lm_pose_vertices(const Skin *skin, const Influences *influences, size_t count,
                      float *positions, float *normals, float *tangents);
