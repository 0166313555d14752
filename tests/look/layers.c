#include "layers.h"

// The standard rotated grid, from the pixel's top left corner.
static const double sample_places[4][2] = {
    {0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};

Layer random_layer(Random *random, limn_vec3 center, double reach, float alpha) {
    Layer layer = {.color = random_color(random, 0, 1), .alpha = alpha, .is_blended = alpha < 1};
    for (int k = 0; k < 3; k++) {
        limn_vec3 corner = plus(center, random_vector(random, reach));
        layer.corners[k] = (limn_vec3){round(256 * corner.x) / 256, round(256 * corner.y) / 256,
                                       random_between(random, 1, 9)};
    }
    return layer;
}

typedef struct Composite {
    limn_vec3 light;
    double alpha;
    bool is_doubtful; // rounding or the rule for ties decides it
} Composite;

static void add_sample(Composite *sum, double weight, const Shape *shape, const Layer *layers,
                       Ray ray, const limn_render_desc *desc) {
    double depths[MAX_LAYERS], passing = weight;
    const Layer *met[MAX_LAYERS];
    int count = 0;
    for (int i = 0; i < shape->triangle_count; i++) {
        Hit hit = hit_plane(shape, i, ray);
        sum->is_doubtful |= fabs(least_weight(hit)) < 1e-12;
        if (!(least_weight(hit) > 0)) continue;
        int place = count++;
        for (; place > 0 && depths[place - 1] > hit.depth; place--) {
            depths[place] = depths[place - 1];
            met[place] = met[place - 1];
        }
        depths[place] = hit.depth;
        met[place] = &layers[i];
    }
    for (int i = 0; i < count; i++) {
        sum->is_doubtful |= i > 0 && depths[i] - depths[i - 1] < 1e-4;
        sum->light = plus(sum->light, times(color_vector(met[i]->color), passing * met[i]->alpha));
        passing *= 1 - met[i]->alpha;
    }
    sum->light =
        plus(sum->light, times(color_vector(desc->background), passing * desc->background_alpha));
    sum->alpha += weight - passing * (1 - desc->background_alpha);
}

void assert_layers_composite(const Layer *layers, int count, limn_render_desc desc) {
    limn_scene *scene = new_scene(1, NULL);
    Shape all = make_triangles(count);
    for (int i = 0; i < count; i++) {
        // They all face the camera, since a back face is drawn a hair farther than it is.
        const limn_vec3 *corners = layers[i].corners;
        bool faces_away = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])).z > 0;
        for (int k = 0; k < 3; k++) set_position(&all, 3 * i + k, corners[faces_away ? 2 - k : k]);
        limn_material_desc material = unlit_material(layers[i].color);
        material.alpha = layers[i].alpha;
        material.alpha_mode = layers[i].is_blended ? LIMN_ALPHA_BLEND : LIMN_ALPHA_OPAQUE;
        show_mesh(scene, (limn_mesh_desc){.vertex_count = 3, .positions = all.positions[3 * i]},
                  add_material(scene, material));
    }
    limn_camera_desc camera = pixel_camera(LAYERS_WIDTH, LAYERS_HEIGHT);
    desc.camera = &camera;
    Plate plate = expose(scene, LAYERS_WIDTH, LAYERS_HEIGHT, desc);
    int samples = desc.antialiasing == 1 ? 1 : 4, doubtful = 0;
    for (int y = 0; y < LAYERS_HEIGHT; y++)
        for (int x = 0; x < LAYERS_WIDTH; x++) {
            Composite sum = {0};
            for (int s = 0; s < samples; s++) {
                const double *place = samples == 1 ? (double[]){0.5, 0.5} : sample_places[s];
                Ray ray = {.origin = {x + place[0], y + place[1], 0}, .direction = {0, 0, 1}};
                add_sample(&sum, 1.0 / samples, &all, layers, ray, &desc);
            }
            doubtful += sum.is_doubtful;
            if (sum.is_doubtful) continue;
            double error = vector_length(minus(light_at(&plate, x, y), sum.light)),
                   alpha = plate_pixel(&plate, x, y)[3];
            assert_that(error < 1e-4 && fabs(alpha - sum.alpha) < 1e-5,
                        "pixel %d, %d is %g off, and has alpha %g for %g", x, y, error, alpha,
                        sum.alpha);
        }
    assert_true(doubtful < LAYERS_WIDTH * LAYERS_HEIGHT / 20);
    free_plate(&plate);
    free_shape(&all);
    free_scene(scene);
}
