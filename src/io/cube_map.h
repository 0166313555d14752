// Resamples the faces of a cube map to latitude and longitude.
#pragma once

#include "base/context.h"

// In OpenGL's order and orientation. The front view looks at +Z, with +X to its right.
enum { CUBE_FACES = 6 };

// Makes an RGBA32F panorama, with malloc, that suits faces of this size. False without memory.
bool lm_create_panorama(int face_size, limn_image *panorama);

// Fills the part of the panorama that a face covers. The face is packed RGBA32F.
void lm_project_cube_face(limn_context *context, int index, const limn_image *face,
                          const limn_image *panorama);
