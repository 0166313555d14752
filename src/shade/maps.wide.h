// Reads all of a material's maps, for a batch of blocks.
#pragma once

// Along a normal map's red and green, on the front side.
typedef struct TangentFrames {
    v3 tangent, bitangent;
    vm front;
} TangentFrames;

// Where a mesh has no tangents: the direction in which u grows, with the handedness that makes v
// fall along the bitangent.
LM_WIDE v3 tangent_from_uvs(const CornerVectors *corners, const CornerValues uv[2],
                            vf *handedness) {
    const CornerValues *u = &uv[0], *v = &uv[1];
    vf winding = vf_copy_sign(
        vf_splat(1), vf_sub(vf_mul(u->to_second, v->to_third), vf_mul(u->to_third, v->to_second)));
    *handedness = vf_neg(winding);
    return v3_scale(v3_sub(v3_scale(corners->to_second, v->to_third),
                           v3_scale(corners->to_third, v->to_second)),
                    winding);
}

// `normal` is the front side's unit normal.
LM_WIDE TangentFrames tangent_frames(v3 tangent, vf handedness, v3 normal, vm front) {
    tangent = v3_add_scaled(tangent, normal, vf_neg(v3_dot(tangent, normal)));
    tangent = v3_scale(tangent, vf_rsqrt_estimate(vf_offset(v3_dot(tangent, tangent), 1e-36f)));
    return (TangentFrames){tangent, v3_scale(v3_cross(normal, tangent), handedness), front};
}

LM_WIDE AttributeNeeds material_needs(const ShadeMaterial *material, bool has_colors) {
    const Sampler *maps = material->maps;
    AttributeNeeds needs = {.normal = true,
                            .color = has_colors,
                            .tangent = maps[MAP_NORMAL].chain || maps[MAP_BUMP].chain ||
                                       maps[MAP_CLEARCOAT_NORMAL].chain};
    for (MapRole role = 0; role < MAP_COUNT; role++) need_uvs_of(&maps[role], &needs);
    return needs;
}

// A material's maps are mostly of one size, and metalness and roughness share a texture, so the
// last plans and texels are kept.
typedef struct MapReader {
    const ShadeMaterial *material;
    const Surfaces *surfaces;
    int count;
    const Sampler *last; // that was fetched
    TexelPlan plans[SHADE_BATCH];
    Texels texels[SHADE_BATCH];
} MapReader;

LM_WIDE bool plan_alike(const Sampler *a, const Sampler *b) {
    bool same_transform = !a->transform == !b->transform;
    for (int i = 0; a->transform && b->transform && i < 6; i++)
        same_transform &= a->transform[i] == b->transform[i];
    return same_transform && a->chain->width == b->chain->width &&
           a->chain->height == b->chain->height && a->uv_set == b->uv_set &&
           a->filter == b->filter && a->wrap_u == b->wrap_u && a->wrap_v == b->wrap_v;
}

// Returns null if the material has no such map.
static const Sampler *read_map(MapReader *reader, MapRole role) {
    const Sampler *sampler = &reader->material->maps[role], *last = reader->last;
    if (!sampler->chain) return NULL;
    if (!last || !plan_alike(sampler, last))
        plan_texels(sampler, reader->surfaces->uv[sampler->uv_set], reader->count, reader->plans);
    else if (sampler->chain == last->chain && sampler->needs_third <= last->needs_third)
        return sampler;
    prefetch_texels(sampler->chain, reader->plans, reader->count);
    fetch_texels(sampler, reader->plans, reader->count, reader->texels);
    return reader->last = sampler;
}

// These two fill one member in each of an array of MaterialPoints, given that of the first.

static void read_number(MapReader *reader, MapRole role, float factor, vf *member) {
    const Sampler *sampler = read_map(reader, role);
    for (int i = 0; i < reader->count; i++, member += sizeof(MaterialPoints) / sizeof *member)
        *member = sampler ? vf_min(texel_number(sampler, reader->texels[i], factor), vf_splat(1))
                          : vf_splat(factor);
}

static void read_color(MapReader *reader, MapRole role, limn_color factor, v3 *member) {
    const Sampler *sampler = read_map(reader, role);
    for (int i = 0; i < reader->count;
         i++, member = (v3 *)((char *)member + sizeof(MaterialPoints)))
        *member = sampler ? texel_color(reader->texels[i], factor) : v3_from_color(factor);
}

// A back face shows the front's relief from behind.
LM_WIDE v3 tilt_normal(const TangentFrames *frame, v3 normal, v3 tilt) {
    vf side = vf_select(frame->front, vf_splat(1), vf_splat(-1));
    return v3_normalize(out_of_basis(
        &(Basis){frame->tangent, frame->bitangent, normal},
        (v3){vf_mul(tilt.x, side), vf_mul(tilt.y, side), vf_max(tilt.z, vf_splat(1e-3f))}));
}

LM_WIDE v3 unpack_tilt(Texels texels, float scale) {
    v3 stored = texel_color(texels, (limn_color){2 * scale, 2, 2 * scale});
    return v3_sub((v3){stored.z, stored.x, stored.y}, v3_splat((float[]){scale, scale, 1}));
}

// Central differences, a texel apart or as far as the footprint is wide.
static void read_bumps(const ShadeMaterial *material, const Surfaces *surfaces, int count,
                       v3 *tilts) {
    Sampler sampler = material->maps[MAP_BUMP];
    sampler.transform = NULL;
    if (sampler.filter == LIMN_FILTER_NEAREST) sampler.filter = LIMN_FILTER_BILINEAR;
    float sides[2] = {(float)sampler.chain->width, (float)sampler.chain->height};
    for (int axis = 0; axis < 2; axis++) {
        TexCoord coords[2][SHADE_BATCH] = {0};
        Texels heights[2][SHADE_BATCH];
        vf steps[SHADE_BATCH];
        for (int i = 0; i < count; i++) {
            TexCoord coord = surfaces->uv[sampler.uv_set][i];
            if (material->maps[MAP_BUMP].transform)
                coord = transform_coord(material->maps[MAP_BUMP].transform, coord);
            vf footprint = axis ? vf_max(vf_abs(coord.dv_dx), vf_abs(coord.dv_dy))
                                : vf_max(vf_abs(coord.du_dx), vf_abs(coord.du_dy));
            steps[i] = vf_max(footprint, vf_splat(1 / sides[axis]));
            for (int end = 0; end < 2; end++) {
                vf *along = axis ? &coords[end][i].v : &coords[end][i].u;
                coords[end][i] = coord;
                *along = vf_fma(steps[i], vf_splat((float)end - 0.5f), *along);
            }
        }
        for (int end = 0; end < 2; end++) sample_texels(&sampler, coords[end], count, heights[end]);
        // The normal leans away from rising ground, and the bitangent runs against v.
        float height = material->desc.bump_height * (axis ? sides[0] / sides[1] : -1);
        for (int i = 0; i < count; i++) {
            *(axis ? &tilts[i].y : &tilts[i].x) =
                vf_div(vf_sub(texel_number(&sampler, heights[1][i], height),
                              texel_number(&sampler, heights[0][i], height)),
                       steps[i]);
            tilts[i].z = vf_splat(1);
        }
    }
}

LM_WIDE void read_normals(MapReader *reader, const TangentFrames *frames, MaterialPoints *points) {
    const ShadeMaterial *material = reader->material;
    const v3 *normals = reader->surfaces->normal;
    v3 tilts[SHADE_BATCH];
    bool has_normal_map = read_map(reader, MAP_NORMAL),
         is_tilted = has_normal_map || material->maps[MAP_BUMP].chain;
    for (int i = 0; has_normal_map && i < reader->count; i++)
        tilts[i] = unpack_tilt(reader->texels[i], material->desc.normal_scale);
    if (is_tilted && !has_normal_map) read_bumps(material, reader->surfaces, reader->count, tilts);
    for (int i = 0; i < reader->count; i++)
        points[i].normal = is_tilted ? tilt_normal(&frames[i], normals[i], tilts[i]) : normals[i];
    if (!(material->features & FEATURE_COAT)) return;

    bool has_coat_map = read_map(reader, MAP_CLEARCOAT_NORMAL);
    for (int i = 0; i < reader->count; i++)
        points[i].coat_normal =
            has_coat_map
                ? tilt_normal(&frames[i], normals[i],
                              unpack_tilt(reader->texels[i], material->desc.clearcoat_normal_scale))
                : normals[i];
}

// The surfaces' normals are unit vectors. `frames` is read only if `needs.tangent`.
static void read_material(const ShadeMaterial *material, const Surfaces *surfaces,
                          const TangentFrames *frames, AttributeNeeds needs, int count,
                          MaterialPoints *points) {
    const limn_material_desc *desc = &material->desc;
    MapReader reader;
    reader.material = material;
    reader.surfaces = surfaces;
    reader.count = count;
    reader.last = NULL;
    read_color(&reader, MAP_BASE_COLOR, desc->base_color, &points->base_color);
    for (int i = 0; needs.color && i < count; i++)
        points[i].base_color = v3_mul(points[i].base_color, surfaces->color[i]);
    read_normals(&reader, frames, points);
    if (material->maps[MAP_THICKNESS].chain)
        read_number(&reader, MAP_THICKNESS, 1, &points->thickness);
    if (material->maps[MAP_OCCLUSION].chain)
        read_number(&reader, MAP_OCCLUSION, 1, &points->occlusion);
    if (!material->features) return;

    read_number(&reader, MAP_METALLIC, desc->metallic, &points->metallic);
    bool is_gloss = desc->gloss_map && material->maps[MAP_ROUGHNESS].chain;
    read_number(&reader, MAP_ROUGHNESS, is_gloss ? 1 - desc->roughness : desc->roughness,
                &points->roughness);
    for (int i = 0; is_gloss && i < count; i++)
        points[i].roughness = vf_complement(points[i].roughness);
    read_number(&reader, MAP_SPECULAR, desc->specular, &points->specular);
    read_color(&reader, MAP_SPECULAR_COLOR, desc->specular_color, &points->specular_color);
    if (material->features & (FEATURE_SHEET | FEATURE_GLASS))
        read_number(&reader, MAP_TRANSMISSION, desc->transmission, &points->transmission);
    if (material->features & FEATURE_COAT) {
        read_number(&reader, MAP_CLEARCOAT, desc->clearcoat, &points->coat);
        read_number(&reader, MAP_CLEARCOAT_ROUGHNESS, desc->clearcoat_roughness,
                    &points->coat_roughness);
    }
    if (material->features & FEATURE_SHEEN) {
        read_color(&reader, MAP_SHEEN_COLOR, desc->sheen_color, &points->sheen_color);
        read_number(&reader, MAP_SHEEN_ROUGHNESS, desc->sheen_roughness, &points->sheen_roughness);
    }
}
