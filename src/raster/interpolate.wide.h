// Perspective-correct barycentrics from homogeneous coordinates, which need no clipping: Olano and
// Greer, "Triangle scan conversion using 2D homogeneous coordinates", 1997. All unfused.
#pragma once

// Sixteen triangles ready to be interpolated at any pixel. Each v3 holds the coefficients of x, y
// and 1 in a plane over the screen; a weight is its plane divided by `total`.
typedef struct ScreenTriangles {
    v3 second, third, total;
    CornerValues depth;   // unlike the tile's, not snapped
    Triangles attributes; // with the normals and tangents in view space
    v3 face_normal;
    vf bulges[3]; // how far the smooth surface stands off each edge, over the weights of its ends
    vf bends[3];  // the products of the normal's changes towards the other corners
} ScreenTriangles;

typedef struct ShaderNeeds {
    AttributeNeeds attributes;
    bool position, shadows, curvature;
} ShaderNeeds;

LM_WIDE v3 to_pixel_steps(v3 plane) {
    return (v3){vf_scale(plane.x, SUBPIXELS), vf_scale(plane.y, SUBPIXELS), plane.z};
}

// A mark's attributes do not change across it, nor along a point or a line that is seen end on.
LM_WIDE void set_up_mark_planes(v3 origin, v3 along, ScreenTriangles *screen) {
    v3 line = v3_cross(origin, along);
    vf size = vf_add(vf_abs(line.x), vf_abs(line.y));
    vm has_length = vf_less(vf_splat(FLT_MIN), size);
    v3 across = {vf_div(line.x, size), vf_div(line.y, size), vf_splat(0)};
    screen->second = v3_keep(has_length, to_pixel_steps(v3_cross(across, origin)));
    screen->third = v3_zero();
    screen->total = v3_select(has_length, to_pixel_steps(v3_cross(along, across)),
                              v3_splat((float[]){0, 0, 1}));
}

LM_WIDE void set_up_planes(const Frame *frame, const Draw *draw, CornerVectors clip,
                           ScreenTriangles *screen) {
    screen->depth = (CornerValues){clip.first.z, clip.to_second.z, clip.to_third.z};
    if (frame->view.orthographic) {
        clip.first.z = vf_splat(1);
        clip.to_second.z = clip.to_third.z = vf_splat(0);
    }
    screen->second = to_pixel_steps(v3_cross(clip.to_third, clip.first));
    screen->third = to_pixel_steps(v3_cross(clip.first, clip.to_second));
    screen->total = to_pixel_steps(v3_cross(clip.to_second, clip.to_third));
    if (draw->mark_radius > 0) set_up_mark_planes(clip.first, clip.to_second, screen);
}

LM_WIDE v3 clip_to_view(const Frame *frame, v3 clip) {
    float scale = (float)(1 / (frame->view.focal * SUBPIXELS));
    return (v3){vf_scale(clip.x, scale), vf_scale(clip.y, scale), clip.z};
}

LM_WIDE void set_up_tangents(const Frame *frame, const Draw *draw, const CornerVectors *corners,
                             Triangles *triangles) {
    CornerValues *t = triangles->tangent;
    vf handedness;
    CornerVectors tangent = {
        .first =
            tangent_from_uvs(corners, triangles->uv[tangent_uv_set(draw->material)], &handedness)};
    if (draw->mesh->desc.tangents) {
        CornerVectors own = {{t[0].first, t[1].first, t[2].first},
                             {t[0].to_second, t[1].to_second, t[2].to_second},
                             {t[0].to_third, t[1].to_third, t[2].to_third}};
        vm is_given = vf_is_positive(v3_dot(own.first, own.first));
        own = transform_corner_directions(&draw->to_clip, &own);
        tangent =
            (CornerVectors){v3_select(is_given, clip_to_view(frame, own.first), tangent.first),
                            v3_keep(is_given, clip_to_view(frame, own.to_second)),
                            v3_keep(is_given, clip_to_view(frame, own.to_third))};
        handedness = vf_select(is_given, vf_copy_sign(vf_splat(1), t[3].first), handedness);
    }
    t[0] = (CornerValues){tangent.first.x, tangent.to_second.x, tangent.to_third.x};
    t[1] = (CornerValues){tangent.first.y, tangent.to_second.y, tangent.to_third.y};
    t[2] = (CornerValues){tangent.first.z, tangent.to_second.z, tangent.to_third.z};
    t[3].first = draw->mirrored ? vf_neg(handedness) : handedness;
}

// The path tracer's lift (find_lift), measured along the normal, is a quadratic in the weights.
LM_WIDE void set_up_bulges(const Draw *draw, const CornerVectors *corners, vf side,
                           ScreenTriangles *screen) {
    const CornerVectors *normal = &screen->attributes.normal;
    v3 first = v3_normalize(normal->first),
       second = v3_normalize(v3_add(normal->first, normal->to_second)),
       third = v3_normalize(v3_add(normal->first, normal->to_third));
    screen->face_normal = draw->mark_radius > 0 ? first
                                                : v3_scale(v3_normalize(normal_by_winding(corners)),
                                                           draw->mirrored ? vf_neg(side) : side);
    screen->bulges[0] = vf_positive_part(
        v3_dot(v3_sub(corners->to_third, corners->to_second), v3_sub(third, second)));
    screen->bulges[1] = vf_positive_part(v3_dot(corners->to_second, v3_sub(second, first)));
    screen->bulges[2] = vf_positive_part(v3_dot(corners->to_third, v3_sub(third, first)));
}

LM_WIDE const uint32_t *corners_of_id(const Draw *draw, int32_t id) {
    uint32_t number = (uint32_t)((id & ~ID_FRONT_FACE) - draw->first_number);
    return draw->mesh->corners + 3 * (size_t)source_triangle(draw->meshlets, draw->part, number);
}

// Sixteen triangles' corners, morphed and skinned.
typedef struct DeformedCorners {
    Vertex vertices[3][LANES];
    float tangents[3][LANES][4];
} DeformedCorners;

// Points the references at `corners`, and fills `tangents` if it is given.
static void deform_corners(const Draw *draw, const int32_t *ids, TriangleRefs *refs,
                           DeformedCorners *corners, CornerValues *tangents) {
    const float *tangent_refs[3][LANES];
    for (int lane = 0; lane < LANES; lane++) {
        int source = ids[lane] == ids[0] ? 0 : lane; // spare slots repeat the first
        for (int k = 0; k < 3; k++) {
            if (source == lane)
                lm_deform_vertex(draw->mesh, draw->deformation, refs->indices[lane][k],
                                 &corners->vertices[k][lane],
                                 tangents ? corners->tangents[k][lane] : NULL);
            refs->vertices[k][lane] = corners->vertices[k][source].position;
            tangent_refs[k][lane] = corners->tangents[k][source];
        }
    }
    if (tangents) gather_corner_values(tangent_refs, 4, tangents);
}

// `ids` are 16 of the draw's own.
static void set_up_screen_triangles(const Frame *frame, const Draw *draw, const int32_t *ids,
                                    ShaderNeeds needs, ScreenTriangles *screen) {
    const Mesh *mesh = draw->mesh;
    TriangleRefs refs;
    for (int lane = 0; lane < LANES; lane++)
        refer_to_triangle(&refs, lane, mesh, corners_of_id(draw, ids[lane]));
    Triangles *triangles = &screen->attributes;
    AttributeNeeds stored = needs.attributes;
    stored.tangent &= draw->mesh->desc.tangents != NULL;
    DeformedCorners deformed;
    if (draw->deformation)
        deform_corners(draw, ids, &refs, &deformed, stored.tangent ? triangles->tangent : NULL);
    stored.tangent &= !draw->deformation;
    fetch_triangles(&refs, stored, triangles);

    // Transforming the edges, not the other two corners, keeps tiny triangles accurate.
    CornerVectors clip = {v3_transform_point(&draw->to_clip, triangles->position.first),
                          v3_transform_direction(&draw->to_clip, triangles->position.to_second),
                          v3_transform_direction(&draw->to_clip, triangles->position.to_third)};
    set_up_planes(frame, draw, clip, screen);
    if (!needs.attributes.normal) return;

    CornerVectors normal =
        transform_corner_directions(&draw->normals_to_shader, &triangles->normal);
    CornerVectors corners = {clip_to_view(frame, clip.first), clip_to_view(frame, clip.to_second),
                             clip_to_view(frame, clip.to_third)};
    vm is_back = vi_not_negative(vi_load(ids));
    if (draw->mark_radius > 0 &&
        draw->shader != LIMN_SHADER_NORMAL) // it is lit from the eye's side
        is_back = vf_is_positive(frame->view.orthographic ? normal.first.z
                                                          : v3_dot(normal.first, corners.first));
    vf side = vf_select(is_back, vf_splat(-1), vf_splat(1));
    triangles->normal =
        (CornerVectors){v3_scale(normal.first, side), v3_scale(normal.to_second, side),
                        v3_scale(normal.to_third, side)};
    if (needs.attributes.tangent) set_up_tangents(frame, draw, &corners, triangles);
    if (needs.curvature) {
        vf scale = vf_inverse(v3_dot(normal.first, normal.first));
        screen->bends[0] = vf_mul(v3_dot(normal.to_second, normal.to_second), scale);
        screen->bends[1] = vf_mul(v3_dot(normal.to_second, normal.to_third), vf_scale(scale, 2));
        screen->bends[2] = vf_mul(v3_dot(normal.to_third, normal.to_third), scale);
    }
    if (needs.shadows) set_up_bulges(draw, &corners, side, screen);
}

// In pixels from the picture's centre.
typedef struct PixelPoints {
    vf x, y;
} PixelPoints;

LM_WIDE PixelPoints block_points(const Frame *frame, const Tile *tile, unsigned block) {
    int x = tile->x + 4 * (int)(block % TILE_BLOCKS_ACROSS),
        y = tile->y + 4 * (int)(block / TILE_BLOCKS_ACROSS);
    return (PixelPoints){vf_add(vf_from_int(vi_lane_columns()),
                                vf_splat(0.5f * (float)(2 * x + 1 - frame->view.width))),
                         vf_add(vf_from_int(vi_lane_rows()),
                                vf_splat(0.5f * (float)(2 * y + 1 - frame->view.height)))};
}

LM_WIDE vf plane_at(v3 plane, PixelPoints at) {
    return vf_mul_add(plane.x, at.x, vf_mul_add(plane.y, at.y, plane.z));
}

LM_WIDE vf weight_change(vf plane_change, vf weight, vf total_change, vf inverse_total) {
    return vf_mul(vf_sub(plane_change, vf_mul(weight, total_change)), inverse_total);
}

// Coverage comes from snapped corners, so a pixel of a sliver can lie far outside the true one.
LM_WIDE Barycentrics barycentrics_at(const ScreenTriangles *screen, vi slots, PixelPoints at) {
    v3 second = v3_permute(&screen->second, slots), third = v3_permute(&screen->third, slots),
       total = v3_permute(&screen->total, slots);
    vf inverse = vf_div(vf_splat(1), plane_at(total, at));
    vf b = vf_saturate(vf_mul(plane_at(second, at), inverse)),
       c = vf_saturate(vf_mul(plane_at(third, at), inverse));
    return (Barycentrics){b,
                          c,
                          weight_change(second.x, b, total.x, inverse),
                          weight_change(third.x, c, total.x, inverse),
                          weight_change(second.y, b, total.y, inverse),
                          weight_change(third.y, c, total.y, inverse)};
}

LM_WIDE vf lift_at(const ScreenTriangles *screen, vi slots, const Barycentrics *at) {
    vf first = vf_positive_part(vf_complement(vf_add(at->second, at->third)));
    vf towards_first = vf_fma(vf_permute(screen->bulges[1], slots), at->second,
                              vf_mul(vf_permute(screen->bulges[2], slots), at->third));
    return vf_fma(towards_first, first,
                  vf_mul(vf_permute(screen->bulges[0], slots), vf_mul(at->second, at->third)));
}

// The variance of the normal within a pixel.
LM_WIDE vf normal_variance_at(const ScreenTriangles *screen, vi slots, const Barycentrics *at) {
    vf second = vf_fma(at->second_dx, at->second_dx, vf_square(at->second_dy)),
       third = vf_fma(at->third_dx, at->third_dx, vf_square(at->third_dy)),
       both = vf_fma(at->second_dx, at->third_dx, vf_mul(at->second_dy, at->third_dy));
    vf sum = vf_fma(vf_permute(screen->bends[0], slots), second,
                    vf_fma(vf_permute(screen->bends[1], slots), both,
                           vf_mul(vf_permute(screen->bends[2], slots), third)));
    return vf_scale(sum, 1.0f / 12);
}

LM_WIDE v3 tangent_at(const Draw *draw, const ScreenTriangles *screen, vi slots,
                      const Barycentrics *at) {
    const CornerValues *t = screen->attributes.tangent;
    vf tangent[3];
    LM_UNROLL
    for (int c = 0; c < 3; c++)
        tangent[c] = draw->mesh->desc.tangents ? value_at(pick_corner_values(&t[c], &slots), at)
                                               : vf_permute(t[c].first, slots);
    return (v3){tangent[0], tangent[1], tangent[2]};
}

// The ray through a pixel, in view space, is at depth 0 in `origin` and at depth 1 a `step`
// further.
typedef struct SightLines {
    v3 origin, step;
} SightLines;

LM_WIDE SightLines sight_lines(const Frame *frame, PixelPoints at) {
    vf x = vf_scale(at.x, (float)(1 / frame->view.focal)),
       y = vf_scale(at.y, (float)(1 / frame->view.focal)), zero = vf_splat(0);
    return frame->view.orthographic ? (SightLines){{x, y, zero}, {zero, zero, vf_splat(1)}}
                                    : (SightLines){v3_zero(), {x, y, vf_splat(1)}};
}
