// Samples of the three classes of light, and the densities with which they are taken.
#pragma once

// With more emitters than this, picking one uses up too many bits of a random number.
enum { FEW_EMITTERS = 16 };

typedef struct LightSample {
    v3 direction; // unit, towards the light
    v3 light;     // its radiance over the density of the sample; 0 where there is none
    vf pdf;       // by solid angle; 0 for a light that no ray can hit
    // For local lights: where the shadow ray ends, and the emitter's labels.
    v3 target;
    vi object, triangle, surface;
} LightSample;

// Samples of one kind of emitter, before the chance of picking it.
typedef struct ShapeSample {
    v3 direction, target;
    vf strength, pdf;
} ShapeSample;

LM_WIDE vf triangle_pdf(vf distance_squared, vf area, vf cosine) {
    return vf_div(distance_squared, vf_mul(area, cosine));
}

// Heitz, "A low-distortion map between triangle and square", 2019.
LM_WIDE ShapeSample sample_triangle(vf (*shape)[4], v3 from, Random2 random) {
    vf shift = vf_scale(vf_min(random.u, random.v), 0.5f);
    v3 to_second = v3_from_quad(shape[1]), to_third = v3_from_quad(shape[2]);
    v3 point =
        v3_add_scaled(v3_add_scaled(v3_from_quad(shape[0]), to_second, vf_sub(random.u, shift)),
                      to_third, vf_sub(random.v, shift));
    v3 normal = v3_normalize(
           normal_by_winding(&(CornerVectors){.to_second = to_second, .to_third = to_third})),
       offset = v3_sub(point, from);
    vf squared = v3_dot(offset, offset),
       area = vf_scale(v3_dot(v3_cross(to_second, to_third), normal), 0.5f);
    v3 direction = v3_scale(offset, vf_rsqrt(squared));
    vf cosine = vf_neg(v3_dot(direction, normal)), pdf = triangle_pdf(squared, area, cosine);
    return (ShapeSample){direction, v3_add_scaled(point, normal, shape[0][3]),
                         vf_keep(vf_less(vf_splat(1e-6f), cosine), vf_inverse(pdf)), pdf};
}

// Ellipsoids as seen from outside points. In its own space each is a unit sphere, which fills a
// cone.
typedef struct SphereViews {
    Placements placement;
    Basis inverse_rows;
    v3 to_center; // in the sphere's space
    vf volume;    // the determinant's size
    vf cap;       // 1 - cos of the cone's angle; 0 from inside
} SphereViews;

// Lanes outside `is_sphere` give rubbish.
static void view_spheres(const World *world, vi objects, vm is_sphere, const v3 *from,
                         SphereViews *views) {
    const float *matrices[LANES];
    locate_records(&world->objects->to_world, sizeof(RayObject),
                   vi_select(is_sphere, objects, vi_splat(0)), matrices);
    views->placement = gather_placements(matrices);
    const Basis *axes = &views->placement.axes;
    v3 first_row = v3_cross(axes->y, axes->z);
    vf determinant = v3_dot(axes->x, first_row), scale = vf_inverse(determinant);
    views->inverse_rows =
        (Basis){v3_scale(first_row, scale), v3_scale(v3_cross(axes->z, axes->x), scale),
                v3_scale(v3_cross(axes->x, axes->y), scale)};
    views->to_center =
        into_basis(&views->inverse_rows, v3_sub(views->placement.translation, *from));
    views->volume = vf_abs(determinant);
    vf sine_squared = vf_inverse(v3_dot(views->to_center, views->to_center));
    views->cap =
        vf_keep(vf_less(sine_squared, vf_splat(1)),
                vf_div(sine_squared, vf_offset(vf_safe_sqrt(vf_complement(sine_squared)), 1)));
}

// The density of a direction that the transform stretches by `stretch`.
LM_WIDE vf sphere_pdf(const SphereViews *views, vf stretch) {
    return vf_div(vf_mul(stretch, vf_square(stretch)),
                  vf_scale(vf_mul(views->cap, views->volume), 2 * (float)LM_PI));
}

LM_WIDE ShapeSample sample_sphere(const SphereViews *views, Random2 random) {
    vf drop = vf_mul(random.u, views->cap), cosine = vf_complement(drop),
       sine = vf_safe_sqrt(vf_mul(drop, vf_offset(cosine, 1)));
    vf distance = v3_length(views->to_center);
    Basis cone = basis_around(v3_scale(views->to_center, vf_inverse(distance)));
    v3 aside = out_of_basis(&cone, around_z(vf_splat(1), random.v, vf_splat(0)));
    v3 local = v3_add_scaled(v3_scale(cone.z, cosine), aside, sine);
    // The point is found from the centre, which is exact however far away the sphere is.
    vf miss = vf_min(vf_mul(distance, sine), vf_splat(1));
    v3 sideways = v3_add_scaled(v3_scale(aside, cosine), cone.z, vf_neg(sine));
    v3 normal = v3_add_scaled(v3_scale(sideways, miss), local,
                              vf_neg(vf_safe_sqrt(vf_complement(vf_square(miss)))));

    const Placements *placement = &views->placement;
    v3 stretched = out_of_basis(&placement->axes, local);
    vf stretch = v3_length(stretched), pdf = sphere_pdf(views, stretch);
    vf clearance = vf_fma(
        vf_mul(distance, stretch), vf_splat(8 * FLT_EPSILON),
        v3_greatest(find_rounding(placement, &(CornerVectors){.first = v3_all(vf_splat(2))})));
    v3 point = v3_add(out_of_basis(&placement->axes, normal), placement->translation);
    v3 target =
        v3_add_scaled(point, v3_normalize(out_of_basis(&views->inverse_rows, normal)), clearance);
    return (ShapeSample){v3_scale(stretched, vf_inverse(stretch)), target,
                         vf_keep(vf_is_positive(views->cap), vf_inverse(pdf)), pdf};
}

// From the middle of a disc that faces along `axis` to a random point on it.
LM_WIDE v3 offset_in_disc(v3 axis, vf radius, Random2 random) {
    Basis disc = basis_around(axis);
    return out_of_basis(&disc, around_z(vf_mul(radius, vf_sqrt(random.u)), random.v, vf_splat(0)));
}

// The shadow ray stops a little short, since such lights are often put right on a surface.
LM_WIDE ShapeSample sample_point_light(vf (*shape)[4], vf radius, v3 from, Random2 random) {
    LocalLights light = {v3_from_quad(shape[0]), v3_from_quad(shape[1]), shape[0][3], shape[1][3],
                         shape[2][3]};
    Incidence incidence = local_light_incidence(&light, from);
    v3 target = v3_add(light.position, offset_in_disc(incidence.direction, radius, random));
    return (ShapeSample){incidence.direction, v3_mix(target, from, vf_splat(1e-4f)),
                         incidence.strength, vf_splat(0)};
}

LM_WIDE void merge_shape(vm mask, ShapeSample shape, ShapeSample *merged) {
    *merged = (ShapeSample){v3_select(mask, shape.direction, merged->direction),
                            v3_select(mask, shape.target, merged->target),
                            vf_select(mask, shape.strength, merged->strength),
                            vf_select(mask, shape.pdf, merged->pdf)};
}

static void sample_local_light(const PathFrame *frame, const Receiver *receiver,
                               const RandomStream *stream, Random2 random, LightSample *sample) {
    const Lights *lights = frame->lights;
    LightPick pick;
    walk_light_tree(lights, receiver, NULL,
                    lights->emitter_count <= FEW_EMITTERS
                        ? &random.u
                        : (vf[]){random_number(stream, RANDOM_LIGHT_PICK)},
                    &pick);
    const float *emitters[LANES];
    vf shape[3][4], emission[4], labels[4];
    locate_records(lights->emitters, sizeof(Emitter), pick.emitter, emitters);
    for (int i = 0; i < 3; i++) vf_gather_quads(emitters, 4 * i, shape[i]);
    vf_gather_quads(emitters, offsetof(Emitter, radiance) / sizeof(float), emission);
    vf_gather_quads(emitters, offsetof(Emitter, object) / sizeof(float), labels);
    vi kind = vf_bits(emission[3]);

    ShapeSample merged = {0};
    if (lights->kinds & 1 << EMITTER_TRIANGLE)
        merged = sample_triangle(shape, receiver->position, random);
    if (lights->kinds & 1 << EMITTER_POINT) {
        vf size[4];
        vf_gather_quads(emitters, offsetof(Emitter, point.size) / sizeof(float), size);
        merge_shape(vi_equal(kind, vi_splat(EMITTER_POINT)),
                    sample_point_light(shape, size[0], receiver->position, random), &merged);
    }
    if (lights->kinds & 1 << EMITTER_SPHERE) {
        SphereViews views;
        vm is_sphere = vi_equal(kind, vi_splat(EMITTER_SPHERE));
        view_spheres(frame->world, vf_bits(labels[0]), is_sphere, &receiver->position, &views);
        merge_shape(is_sphere, sample_sphere(&views, random), &merged);
    }
    *sample = (LightSample){merged.direction,
                            v3_scale(v3_from_quad(emission), vf_div(merged.strength, pick.chance)),
                            vf_mul(merged.pdf, pick.chance),
                            merged.target,
                            vf_bits(labels[0]),
                            vf_bits(labels[1]),
                            vf_bits(labels[2])};
}

// The density with which sample_local_light would have gone from the receivers to these hits.
static vf local_light_pdf(const PathFrame *frame, const Receiver *receiver, const v3 *direction,
                          const Hits *hits, const int32_t *rays, const HitPoints *points,
                          unsigned lanes) {
    const Lights *lights = frame->lights;
    int32_t emitters[LANES] = {0};
    unsigned listed = 0, spheres = 0;
    LM_EACH_BIT(lane, lanes) {
        int32_t object = hits->object[rays[lane]],
                entry = lights->entries[lights->first_entries[object] +
                                        (size_t)hits->triangle[rays[lane]]];
        emitters[lane] = LM_MAX(entry, 0);
        listed |= (unsigned)(entry >= 0) << lane;
        spheres |= (unsigned)frame->world->objects[object].is_sphere << lane;
    }
    if (!listed) return vf_splat(0);
    LightPick pick;
    walk_light_tree(lights, receiver, (vi[]){vi_load(emitters)}, NULL, &pick);
    vf pdf = triangle_pdf(vf_square(vf_gather(hits->distance, rays)), points->area,
                          vf_abs(v3_dot(*direction, points->face_normal)));
    if (spheres) {
        SphereViews views;
        view_spheres(frame->world, gather_words(hits->object, rays), vm_from_bits(spheres),
                     &receiver->position, &views);
        vf stretch = vf_inverse(v3_length(into_basis(&views.inverse_rows, *direction)));
        pdf = vf_select(vm_from_bits(spheres),
                        vf_keep(vf_is_positive(views.cap), sphere_pdf(&views, stretch)), pdf);
    }
    return vf_keep(vm_from_bits(listed), vf_positive_part(vf_mul(pdf, pick.chance)));
}

// The start and the size of the intervals at `index` in a cumulative distribution.
LM_WIDE vf interval_at(const float *distribution, vi index, vf *start) {
    int32_t at[LANES];
    vi bounds[2];
    vi_store(at, index);
    LM_KEEP_IN_MEMORY(at);
    vi_gather_pairs((const uint32_t *)distribution, at, bounds);
    *start = vf_from_bits(bounds[0]);
    return vf_sub(vf_from_bits(bounds[1]), *start);
}

// Finds `u` among `count` intervals from `first` on. Returns the interval, with the place in it as
// a fraction, and multiplies `chance` by its size.
static vf invert_distribution(const float *distribution, vi first, int count, vf u, vf *chance) {
    vi found = first;
    for (; count > 1; count -= count / 2) {
        int32_t at[LANES];
        vi probe = vi_offset(found, count / 2);
        vi_store(at, probe);
        LM_KEEP_IN_MEMORY(at);
        found = vi_select(vf_at_most(vf_gather(distribution, at), u), probe, found);
    }
    vf start, size = interval_at(distribution, found, &start);
    *chance = vf_mul(*chance, size);
    return vf_add(vf_from_int(vi_sub(found, first)),
                  vf_clamp(vf_div(vf_sub(u, start), size), vf_splat(0.001f), vf_splat(0.999f)));
}

LM_WIDE vi sky_row_start(const Environment *environment, vi row) {
    return vi_offset(vi_mul(row, vi_splat(environment->width + 1)), environment->height + 1);
}

LM_WIDE vf texel_chance_to_pdf(const Environment *environment, vf chance, vf sine) {
    return vf_div(vf_scale(chance, (float)((double)environment->width * environment->height /
                                           (2 * LM_PI * LM_PI))),
                  vf_max(sine, vf_splat(1e-6f)));
}

static void sample_sky(const PathFrame *frame, Random2 random, LightSample *sample) {
    const Environment *environment = &frame->environment;
    SkyPoint point;
    vf chance = vf_splat(1);
    point.y = invert_distribution(frame->sky_distribution, vi_splat(0), environment->height,
                                  random.v, &chance);
    point.x = invert_distribution(frame->sky_distribution,
                                  sky_row_start(environment, vf_round(vf_floor(point.y))),
                                  environment->width, random.u, &chance);
    sample->direction = sky_direction(environment, &point);
    sample->pdf = texel_chance_to_pdf(environment, chance, point.sine);
    sample->light = v3_keep(vf_is_positive(chance),
                            v3_scale(sky_radiance(environment, &point), vf_inverse(sample->pdf)));
}

LM_WIDE vf sky_pdf(const PathFrame *frame, const SkyPoint *point) {
    const Environment *environment = &frame->environment;
    vi row = vi_min(vf_round(vf_floor(point->y)), vi_splat(environment->height - 1)),
       column = vi_min(vf_round(vf_floor(point->x)), vi_splat(environment->width - 1));
    vf start, chance = interval_at(frame->sky_distribution, row, &start);
    chance = vf_mul(chance, interval_at(frame->sky_distribution,
                                        vi_add(sky_row_start(environment, row), column), &start));
    return texel_chance_to_pdf(environment, chance, point->sine);
}

// By their power.
static void sample_suns(const Lights *lights, Random2 random, LightSample *sample) {
    float below = 0;
    sample->direction = sample->light = v3_zero();
    for (const ShadeLight *sun = lights->suns; sun < lights->suns + lights->sun_count; sun++) {
        float chance = color_power(sun->intensity) / lights->sun_power;
        vm reached = vf_at_most(vf_splat(below), random.u);
        v3 direction = v3_splat(sun->vector);
        if (sun->size > 0) {
            Random2 within = {vf_saturate(vf_scale(vf_offset(random.u, -below), 1 / chance)),
                              random.v};
            direction = v3_normalize(
                v3_add(direction, offset_in_disc(direction, vf_splat(sun->size), within)));
        }
        sample->direction = v3_select(reached, direction, sample->direction);
        sample->light = v3_select(reached, v3_from_color(scale_color(sun->intensity, 1 / chance)),
                                  sample->light);
        below += chance;
    }
    sample->pdf = vf_splat(0);
}

// Veach's power heuristic, for a sample of density `own`. Where either is 0 only one way exists.
LM_WIDE vf weight_against(vf own, vf other) {
    vf ratio = vf_min(vf_div(other, own), vf_splat(1e15f));
    return vf_select(vf_is_positive(own), vf_inverse(vf_fma(ratio, ratio, vf_splat(1))),
                     vf_splat(1));
}

// The sky along directions that were drawn with density `pdf`, weighed against sample_sky.
LM_WIDE v3 weighed_sky(const PathFrame *frame, const v3 *direction, const vf *pdf) {
    if (!frame->sky_distribution) return v3_from_color(frame->environment.uniform);
    SkyPoint point = sky_point(&frame->environment, *direction);
    return v3_scale(sky_radiance(&frame->environment, &point),
                    weight_against(*pdf, sky_pdf(frame, &point)));
}
