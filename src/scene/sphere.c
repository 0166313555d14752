#include "scene/sphere.h"

// The seam's two sides and each pole's vertices get the very same position, so there is no crack.
static Vertex sphere_vertex(int ring, int segment) {
    double polar = LM_PI * ring / SPHERE_RINGS,
           azimuth = 2 * LM_PI * (segment % SPHERE_SEGMENTS) / SPHERE_SEGMENTS;
    double radius = ring % SPHERE_RINGS ? sin(polar) : 0;
    Vertex vertex = {.uv = {(float)segment / SPHERE_SEGMENTS, (float)ring / SPHERE_RINGS}};
    Vec3 point = {-radius * sin(azimuth), cos(polar), -radius * cos(azimuth)};
    vec3_to_floats(point, vertex.position);
    vec3_to_floats(point, vertex.normal);
    return vertex;
}

void lm_describe_sphere(SphereMesh *sphere, limn_mesh_desc *desc) {
    Vertex *vertex = sphere->vertices;
    for (int ring = 0; ring <= SPHERE_RINGS; ring++)
        for (int segment = 0; segment <= SPHERE_SEGMENTS; segment++)
            *vertex++ = sphere_vertex(ring, segment);
    uint32_t(*triangle)[3] = (uint32_t(*)[3])sphere->indices;
    for (uint32_t ring = 0; ring < SPHERE_RINGS; ring++)
        for (uint32_t segment = 0; segment < SPHERE_SEGMENTS; segment++) {
            uint32_t above = ring * (SPHERE_SEGMENTS + 1) + segment,
                     below = above + SPHERE_SEGMENTS + 1;
            if (ring > 0)
                memcpy(triangle++, (uint32_t[]){above, below, above + 1}, sizeof *triangle);
            if (ring < SPHERE_RINGS - 1)
                memcpy(triangle++, (uint32_t[]){above + 1, below, below + 1}, sizeof *triangle);
        }
    *desc = (limn_mesh_desc){
        .name = desc->name,
        .sphere = true,
        .vertex_count = LM_COUNT(sphere->vertices),
        .positions = sphere->vertices->position,
        .normals = sphere->vertices->normal,
        .uvs = sphere->vertices->uv,
        .strides = {.positions = sizeof(Vertex), .normals = sizeof(Vertex), .uvs = sizeof(Vertex)},
        .triangle_count = LM_COUNT(sphere->indices) / 3,
        .indices = sphere->indices,
        .material_count = desc->material_count,
        .materials = desc->materials,
    };
}
