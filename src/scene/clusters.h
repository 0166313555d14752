// Points on or in a shape, sorted into clusters that each get a capsule.
#pragma once

#include "scene/capsule_fit.h"

enum { CLOUD_POINTS = 4096 };

typedef struct CloudPoint {
    Vec3 position;
    float normal[3]; // on the surface
    uint32_t node;   // that it mostly follows
    uint32_t cluster;
} CloudPoint;

typedef struct Cluster {
    size_t count;
    Vec3 mean, axes[3]; // from the longest to the shortest
    limn_capsule capsule;
    double misfit; // the points' root mean square distance from the capsule, or from its surface
} Cluster;

typedef struct Cloud {
    CloudPoint points[CLOUD_POINTS];
    Cluster clusters[LIMN_MAX_CAPSULE_BUDGET];
    size_t point_count, cluster_count;
    bool is_solid; // the points fill the shape, and do not only cover it
} Cloud;

// Triangles to scatter points over.
typedef struct TriangleSource {
    size_t count;
    // Gives a triangle's corners, with their nodes.
    void (*read)(const void *user, size_t triangle, CloudPoint corners[3]);
    const void *user;
} TriangleSource;

// Covers the triangles evenly with the points of one cluster. Returns the volume that they enclose,
// by their winding.
double lm_scatter_points(const TriangleSource *source, Cloud *cloud);

void lm_fit_cluster(Cloud *cloud, uint32_t index);

static inline bool is_in_second_half(const Cluster *cluster, const CloudPoint *point) {
    Vec3 middle = vec3_scale(vec3_add(cluster->capsule.ends[0], cluster->capsule.ends[1]), 0.5);
    return vec3_dot(vec3_sub(point->position, middle), cluster->axes[0]) > 0;
}

// Cuts a cluster across the middle of its capsule, and fits both halves.
void lm_split_cluster(Cloud *cloud, uint32_t index);

// A point of Roberts's sequence, which fills the unit cube evenly.
static inline Vec3 even_point(size_t index) {
    Vec3 p = vec3_add_scaled((Vec3){0.5, 0.5, 0.5},
                             (Vec3){0.819172513396, 0.671043606704, 0.549700477902}, (double)index);
    return (Vec3){p.x - floor(p.x), p.y - floor(p.y), p.z - floor(p.z)};
}

// For `point` in those of a cluster.
#define LM_EACH_POINT(point, cloud, index)                                                         \
    for (CloudPoint *point = (cloud)->points; point < (cloud)->points + (cloud)->point_count;      \
         point++)                                                                                  \
        if (point->cluster == (index))
