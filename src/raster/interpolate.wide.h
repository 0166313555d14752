// Perspective-correct barycentrics from homogeneous coordinates, which need no clipping: Olano and
// Greer, "Triangle scan conversion using 2D homogeneous coordinates", 1997. All unfused.
#pragma once

// Sixteen triangles ready to be interpolated at any pixel. Each v3 holds the coefficients of x, y
// and 1 in a plane over the screen; a weight is its plane divided by `total`.
typedef struct ScreenTriangles {
    v3 second, third, total;
    CornerValues depth; // unlike the tile's, not snapped
    Triangles attributes;
} ScreenTriangles;

LM_WIDE v3 to_pixel_steps(v3 plane) {
    return (v3){vf_scale(plane.x, SUBPIXELS), vf_scale(plane.y, SUBPIXELS), plane.z};
}

// `ids` are 16 of the draw's own.
static void set_up_screen_triangles(const Frame *frame, const Draw *draw, const int32_t *ids,
                                    AttributeNeeds needs, ScreenTriangles *screen) {
    const PartTriangle *records = draw->mesh->meshlets->triangles + draw->part->first_triangle;
    TriangleRefs refs;
    for (int lane = 0; lane < LANES; lane++)
        refer_to_triangle(&refs, lane, draw->mesh,
                          records[(ids[lane] & ~ID_FRONT_FACE) - draw->first_number].vertices);
    Triangles *triangles = &screen->attributes;
    fetch_triangles(&refs, needs, triangles);

    // Transforming the edges, not the other two corners, keeps tiny triangles accurate.
    v3 origin = v3_transform_point(&draw->to_clip, triangles->position.first);
    v3 to_second = v3_transform_direction(&draw->to_clip, triangles->position.to_second);
    v3 to_third = v3_transform_direction(&draw->to_clip, triangles->position.to_third);
    screen->depth = (CornerValues){origin.z, to_second.z, to_third.z};
    if (frame->view.orthographic) {
        origin.z = vf_splat(1);
        to_second.z = to_third.z = vf_splat(0);
    }
    screen->second = to_pixel_steps(v3_cross(to_third, origin));
    screen->third = to_pixel_steps(v3_cross(origin, to_second));
    screen->total = to_pixel_steps(v3_cross(to_second, to_third));

    if (!needs.normal) return;
    CornerVectors normal =
        transform_corner_directions(&draw->normals_to_shader, &triangles->normal);
    vf side = vf_select(vi_not_negative(vi_load(ids)), vf_splat(-1), vf_splat(1));
    triangles->normal =
        (CornerVectors){v3_scale(normal.first, side), v3_scale(normal.to_second, side),
                        v3_scale(normal.to_third, side)};
}

// Pixel centres, measured from the picture's centre.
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
