#include "lights.h"

#include "outputs.h"

#include <math.h>
#include <stdlib.h>

Status load_environment(Setup *setup) {
    const OptionalEnvironment *environment = &setup->options->environment;
    limn_load_desc desc = {.reading = note_input, .user = &setup->inputs};
    return check(setup->context, environment->path
                                     ? limn_load_environment(setup->scene, environment->path, &desc)
                                     : limn_set_environment(setup->scene, &environment->value));
}

// The light as it stands in the scene.
static limn_light_desc detached(const Setup *setup, limn_light_desc light) {
    limn_detach_light(setup->scene, &light);
    return light;
}

// An attached light's own radius is in its model's units.
static void set_radius(const Setup *setup, limn_light_desc *light, double radius) {
    light->radius = 1;
    double scale = detached(setup, *light).radius;
    light->radius = scale > 0 ? (float)(radius / scale) : 0;
}

// An irradiance of pi shows a surface in its own colour. A point light gives that at the middle of
// the scene or, if it stands near the middle, halfway to the scene's corners.
static limn_color default_strength(const Setup *setup, const limn_light_desc *light) {
    double reach = 1;
    if (light->type != LIMN_LIGHT_DIRECTIONAL)
        reach = fmax(distance_between(light->position, scene_middle(setup)),
                     distance_between(setup->info.low, setup->info.high) / 4);
    float strength = (float)(M_PI * reach * reach);
    return (limn_color){strength, strength, strength};
}

// Exporters write a sun as thousands of lux, for viewers that meter the light as a camera does.
// Where that would burn an 8-bit picture out, the file's lights are dimmed until they show base
// colours.
static Status dim_blinding_lights(Setup *setup) {
    const double blinding = 10; // times the strength that shows a surface in its own colour
    const Options *options = setup->options;
    setup->light_scale = 1;
    if (!isnan(options->exposure) || picture_format(options)->pixels == LIMN_FORMAT_RGBA32F)
        return STATUS_DONE;
    limn_light_desc desc;
    double brightest = 0;
    for (limn_light light = {0}; (light = limn_next_light(setup->scene, light)).generation;) {
        TRY(check(setup->context, limn_get_light(setup->scene, light, &desc)));
        desc = detached(setup, desc);
        limn_color color = desc.intensity;
        brightest = fmax(brightest, fmaxf(fmaxf(color.r, color.g), color.b) /
                                        default_strength(setup, &desc).r);
    }
    if (brightest <= blinding || !isfinite(brightest)) return STATUS_DONE;
    float scale = setup->light_scale = (float)(1 / brightest);
    for (limn_light light = {0}; (light = limn_next_light(setup->scene, light)).generation;) {
        TRY(check(setup->context, limn_get_light(setup->scene, light, &desc)));
        desc.intensity = (limn_color){desc.intensity.r * scale, desc.intensity.g * scale,
                                      desc.intensity.b * scale};
        TRY(check(setup->context, limn_set_light(setup->scene, light, &desc)));
    }
    return STATUS_DONE;
}

static Status add_lights(const Setup *setup) {
    const Options *options = setup->options;
    static const limn_environment darkness = {.type = LIMN_ENVIRONMENT_UNIFORM};
    if (!options->environment.given && options->mode == MODE_PATH && setup->lights_itself)
        TRY(check(setup->context, limn_set_environment(setup->scene, &darkness)));
    for (size_t i = 0; i < options->lights.count; i++) {
        Light light = options->lights.items[i];
        if (!light.has_strength) light.desc.intensity = default_strength(setup, &light.desc);
        TRY(check(setup->context, limn_add_light(setup->scene, &light.desc, NULL)));
    }
    return STATUS_DONE;
}

// The options' sizes are for every light. Those that are left without one are noted.
static Status apply_light_sizes(Setup *setup) {
    const Options *options = setup->options;
    for (limn_light light = {0}; (light = limn_next_light(setup->scene, light)).generation;) {
        limn_light_desc desc;
        TRY(check(setup->context, limn_get_light(setup->scene, light, &desc)));
        double radius =
            desc.type == LIMN_LIGHT_DIRECTIONAL ? options->sun_radius : options->light_radius;
        if (!isnan(radius)) {
            set_radius(setup, &desc, radius);
            TRY(check(setup->context, limn_set_light(setup->scene, light, &desc)));
        } else if (desc.radius == 0) {
            setup->sizeless_lights = must_have(
                realloc(setup->sizeless_lights, (setup->sizeless_count + 1) * sizeof light));
            setup->sizeless_lights[setup->sizeless_count++] = light;
        }
    }
    return STATUS_DONE;
}

static Status distance_to_caster(const Setup *setup, limn_shadows shadows, limn_vec3 point,
                                 double *distance) {
    limn_render_desc frame = {.shadows = shadows, .capsule_budget = setup->options->capsules};
    const limn_capsule *capsules;
    size_t count;
    TRY(check(setup->context, limn_get_capsules(setup->scene, &frame, &capsules, &count)));
    *distance = count ? INFINITY : distance_between(point, scene_middle(setup));
    for (size_t i = 0; i < count; i++)
        *distance =
            fmin(*distance,
                 distance_between(point, point_between(capsules[i].ends[0], capsules[i].ends[1])));
    return STATUS_DONE;
}

// Either kind of light then looks about as large from what casts its shadows.
static Status give_default_size(const Setup *setup, limn_shadows shadows, limn_light_desc *light) {
    const float sun_degrees = 3, share_of_distance = 0.05f;
    if (light->type == LIMN_LIGHT_DIRECTIONAL) {
        light->radius = sun_degrees;
        return STATUS_DONE;
    }
    double distance;
    TRY(distance_to_caster(setup, shadows, detached(setup, *light).position, &distance));
    set_radius(setup, light, share_of_distance * distance);
    return STATUS_DONE;
}

Status size_lights(const Setup *setup, limn_shadows shadows) {
    for (size_t i = 0; i < setup->sizeless_count; i++) {
        limn_light light = setup->sizeless_lights[i];
        limn_light_desc desc;
        TRY(check(setup->context, limn_get_light(setup->scene, light, &desc)));
        desc.radius = 0;
        if (casts_capsules(shadows)) TRY(give_default_size(setup, shadows, &desc));
        TRY(check(setup->context, limn_set_light(setup->scene, light, &desc)));
    }
    return STATUS_DONE;
}

Status light_scene(Setup *setup) {
    TRY(dim_blinding_lights(setup));
    TRY(add_lights(setup));
    TRY(apply_light_sizes(setup));
    return size_lights(setup, setup->options->shadows);
}
