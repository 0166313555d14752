// The scene's lights made ready for one frame, in view space: x right, y down, z forward.
#pragma once

#include "scene/camera.h"

// It starts with quads, so that each lane can fetch a light of its own.
typedef struct ShadeLight {
    float vector[3]; // a local light's position, or the unit direction to a directional one
    float range;     // infinite where there is no limit
    // A spot light is scaled by the square of cone_scale * cos(angle from the axis) + cone_offset,
    // clamped to 0..1.
    float axis[3], cone_scale;
    limn_color intensity;
    float cone_offset;
    float size;    // a local light's radius, or the tangent of a directional one's
    bool is_local; // a point or spot light

    // The rasterizer alone
    bool is_key;        // it is the environment's key light, for pbr
    bool is_fill;       // it casts no shadow
    limn_shader shader; // the only one that it lights; default: both
    float radius;       // the angle that a directional one fills
    bool has_capsules;
    struct ShadowMap *shadow, *walls; // the second serves its capsule shadows, and the ground
} ShadeLight;

// The light as seen from `view`, or in any other frame of axes, with its intensity times `factor`.
ShadeLight lm_shade_light(const limn_light_desc *desc, const View *view, float factor);

// The intensities are over pi, and exposed. A key light for pbr comes last.
typedef struct Lighting {
    ShadeLight *lights;
    limn_light_desc *descs; // of all the frame's lights, in the world's coordinates
    size_t count;
    bool any_is_local, any_has_range, has_shadows;
    float exposure;           // a factor
    limn_color phong_ambient; // exposed

    // For pbr
    const struct Ambient *ambient;
    const struct AlbedoTables *albedo;
    Matrix to_scene_axes;
} Lighting;

// The lights live in the frame arena. `ambient` may be null. Returns false without memory.
bool lm_prepare_lighting(limn_scene *scene, const View *view, float exposure_stops,
                         const struct Ambient *ambient, Lighting *lighting);

// The lights that can reach into a box, copied to `room`.
Lighting lm_lights_reaching(const Lighting *all, const ViewBox *box, ShadeLight *room);

static inline limn_color scale_color(limn_color c, float s) {
    return (limn_color){c.r * s, c.g * s, c.b * s};
}
static inline bool is_black(limn_color c) { return c.r == 0 && c.g == 0 && c.b == 0; }

static inline bool is_tone_mapped(const limn_render_desc *desc) {
    return desc->tonemap == LIMN_TONEMAP_NEUTRAL && desc->color.format != LIMN_FORMAT_RGBA32F;
}
