// The shapes of limn_draw. They wait in a list, and a frame joins them into a few meshes.
#pragma once

#include "scene/camera.h"

// Fills the scene's transients, in the frame arena, without those that can have no part in the
// frame. The caller empties them again.
limn_result lm_build_transients(limn_scene *scene, const limn_render_desc *desc, const View *view,
                                limn_frame_stats *stats);

size_t lm_waiting_shapes(const limn_scene *scene);
void lm_forget_shapes(limn_scene *scene);
