// Flat-coloured triangles before a pixel camera, and their picture by brute force.
#pragma once

#include "look.h"

enum { LAYERS_WIDTH = 83, LAYERS_HEIGHT = 70, MAX_LAYERS = 40 };

typedef struct Layer {
    limn_vec3 corners[3];
    limn_color color;
    float alpha;
    bool is_blended;
} Layer;

// Its corners are within `reach` of `center`, where snapping does not move them, and its depths run
// from 1 to 9.
Layer random_layer(Random *random, limn_vec3 center, double reach, float alpha);

// Draws them in the order given, and compares each pixel with the mean of its samples.
void assert_layers_composite(const Layer *layers, int count, limn_render_desc desc);
