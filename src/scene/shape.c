#include "scene/shape.h"

static const char *shape_mesh_problem(const limn_shape *shape) {
    const limn_mesh_desc *mesh = shape->mesh;
    if (!mesh || (mesh->vertex_count && !mesh->positions)) return "it needs a mesh with positions";
    if (!!mesh->triangle_count + !!mesh->line_count + !!mesh->point_count > 1)
        return "its mesh mixes triangles, lines and points";
    ShapeSize size = lm_shape_size(shape);
    if (size.vertices > LIMN_MAX_MESH_VERTICES || size.primitives > LIMN_MAX_TRIANGLES)
        return "its mesh is too large";
    bool in_range = mesh->indices || size.corners * size.primitives <= size.vertices;
    for (size_t i = 0; mesh->indices && i < size.corners * size.primitives; i++)
        in_range &= mesh->indices[i] < size.vertices;
    return in_range ? NULL : "its mesh uses a vertex that it does not have";
}

const char *lm_settle_shape(limn_shape *shape) {
    if (shape->radius == 0) shape->radius = 0.5;
    if (shape->segments == 0) shape->segments = 24;
    shape->transform = lm_explicit_transform(shape->transform);
    if ((unsigned)shape->type > LIMN_SHAPE_MESH) return "unknown type";
    if (!(shape->radius > 0 && shape->radius <= DBL_MAX))
        return "its radius must be finite and not negative";
    if (shape->segments < 3 || shape->segments > LIMN_MAX_SEGMENTS)
        return "it needs 3 to 1024 segments";
    for (size_t i = 0; i < LM_COUNT(shape->points); i++)
        if (!vec3_is_finite(shape->points[i])) return "its points must be finite";
    if (!lm_is_affine(&shape->transform))
        return "its transform must be finite and column-major, with the last row 0 0 0 1";
    if (shape->type == LIMN_SHAPE_CAPSULE &&
        vec3_length(vec3_sub(shape->points[1], shape->points[0])) == 0)
        shape->type = LIMN_SHAPE_SPHERE;
    return shape->type == LIMN_SHAPE_MESH ? shape_mesh_problem(shape) : NULL;
}

// From pole to pole; even, so that there is an equator.
static int sphere_bands(const limn_shape *shape) { return (shape->segments + 3) / 4 * 2; }

ShapeSize lm_shape_size(const limn_shape *shape) {
    size_t around = (size_t)shape->segments,
           bands = (size_t)sphere_bands(shape) + (shape->type == LIMN_SHAPE_CAPSULE);
    const limn_mesh_desc *mesh = shape->mesh;
    switch (shape->type) {
    case LIMN_SHAPE_CUBE: return (ShapeSize){24, 12, 3};
    case LIMN_SHAPE_SPHERE:
    case LIMN_SHAPE_CAPSULE:
        return (ShapeSize){(bands + 1) * (around + 1), 2 * (bands - 1) * around, 3};
    case LIMN_SHAPE_CYLINDER: return (ShapeSize){6 * (around + 1), 4 * around, 3};
    case LIMN_SHAPE_LINE: return (ShapeSize){2, 1, 2};
    case LIMN_SHAPE_TRIANGLE: return (ShapeSize){3, 1, 3};
    case LIMN_SHAPE_QUAD: return (ShapeSize){4, 2, 3};
    default:
        return (ShapeSize){mesh->vertex_count,
                           mesh->indices || primitive_count(mesh) ? primitive_count(mesh)
                                                                  : mesh->vertex_count / 3,
                           primitive_corners(mesh)};
    }
}

typedef struct ShapeWriter {
    const limn_shape *shape;
    limn_transform transform;
    Cofactors cofactors;
    ShapeArrays arrays;
    uint32_t vertex_count;
} ShapeWriter;

// `normal` has been transformed, since faces share theirs.
static inline void write_vertex(ShapeWriter *writer, Vec3 position, Vec3 normal, float u, float v) {
    Vertex *vertex = &writer->arrays.vertices[writer->vertex_count++];
    vec3_to_floats(transform_point(&writer->transform, position), vertex->position);
    vec3_to_floats(normal, vertex->normal);
    vertex->uv[0] = u;
    vertex->uv[1] = v;
}

static inline void write_corners(ShapeWriter *writer, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t first = writer->arrays.first_vertex, *corners = writer->arrays.corners;
    bool is_reversed = writer->cofactors.is_mirroring;
    corners[0] = first + a;
    corners[1] = first + (is_reversed ? c : b);
    corners[2] = first + (is_reversed ? b : c);
    writer->arrays.corners += 3;
}

// A triangle or a quad.
static inline void write_face(ShapeWriter *writer, const Vec3 *points, uint32_t count,
                              Vec3 normal) {
    uint32_t first = writer->vertex_count;
    normal = transform_normal(&writer->cofactors, normal);
    for (uint32_t i = 0; i < count; i++)
        write_vertex(writer, points[i], normal, i == 1 || i == 2, i < 2);
    for (uint32_t i = 2; i < count; i++) write_corners(writer, first, first + i - 1, first + i);
}

static void write_cube(ShapeWriter *writer) {
    // The corners of each face, with a bit for each axis along which they lie high.
    static const uint8_t faces[6][4] = {{5, 1, 3, 7}, {0, 4, 6, 2}, {6, 7, 3, 2},
                                        {0, 1, 5, 4}, {4, 5, 7, 6}, {1, 0, 2, 3}};
    static const Vec3 normals[6] = {{1, 0, 0},  {-1, 0, 0}, {0, 1, 0},
                                    {0, -1, 0}, {0, 0, 1},  {0, 0, -1}};
    double r = writer->shape->radius;
    Vec3 corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = vec3_add(writer->shape->points[0],
                              (Vec3){i & 1 ? r : -r, i & 2 ? r : -r, i & 4 ? r : -r});
    for (int f = 0; f < 6; f++)
        write_face(writer,
                   (Vec3[]){corners[faces[f][0]], corners[faces[f][1]], corners[faces[f][2]],
                            corners[faces[f][3]]},
                   4, normals[f]);
}

// Makes a surface of revolution, a ring at a time from the top down.
typedef struct Lathe {
    ShapeWriter *writer;
    Vec3 axis, spokes[LIMN_MAX_SEGMENTS];
    double previous_radius;
} Lathe;

// The normal is `outwards` along a spoke and `upwards` along the axis. The seam's two sides and
// each pole's vertices get the very same position, so there is no crack.
static void write_ring(Lathe *lathe, Vec3 center, double radius, double outwards, double upwards,
                       double v, bool joins) {
    ShapeWriter *writer = lathe->writer;
    uint32_t segments = (uint32_t)writer->shape->segments, first = writer->vertex_count;
    for (uint32_t i = 0; i <= segments; i++) {
        Vec3 spoke = lathe->spokes[i < segments ? i : 0],
             normal = vec3_add_scaled(vec3_scale(spoke, outwards), lathe->axis, upwards);
        write_vertex(writer, vec3_add_scaled(center, spoke, radius),
                     transform_normal(&writer->cofactors, normal), (float)i / (float)segments,
                     (float)v);
    }
    for (uint32_t below = first; joins && below < first + segments; below++) {
        uint32_t above = below - segments - 1;
        if (lathe->previous_radius > 0) write_corners(writer, above, below, above + 1);
        if (radius > 0) write_corners(writer, above + 1, below, below + 1);
    }
    lathe->previous_radius = radius;
}

static void write_round_shape(ShapeWriter *writer) {
    const limn_shape *shape = writer->shape;
    Vec3 bottom = shape->points[0], top = shape->points[shape->type != LIMN_SHAPE_SPHERE];
    double r = shape->radius, length = vec3_length(vec3_sub(top, bottom));
    Lathe lathe;
    lathe.writer = writer;
    lathe.axis = length > 0 ? vec3_normalize(vec3_sub(top, bottom)) : (Vec3){0, 1, 0};
    Vec3 right = vec3_normalize(
             vec3_cross(lathe.axis, fabs(lathe.axis.z) < 0.9 ? (Vec3){0, 0, 1} : (Vec3){0, 1, 0})),
         front = vec3_cross(right, lathe.axis);
    for (int i = 0; i < shape->segments; i++) {
        double azimuth = 2 * LM_PI * i / shape->segments;
        lathe.spokes[i] = vec3_add_scaled(vec3_scale(right, -sin(azimuth)), front, -cos(azimuth));
    }

    if (shape->type == LIMN_SHAPE_CYLINDER) {
        double rim = r / (length + 2 * r);
        write_ring(&lathe, top, 0, 0, 1, 0, false);
        write_ring(&lathe, top, r, 0, 1, rim, true);
        write_ring(&lathe, top, r, 1, 0, rim, false);
        write_ring(&lathe, bottom, r, 1, 0, 1 - rim, true);
        write_ring(&lathe, bottom, r, 0, -1, 1 - rim, false);
        write_ring(&lathe, bottom, 0, 0, -1, 1, true);
        return;
    }
    int bands = sphere_bands(shape), is_capsule = shape->type == LIMN_SHAPE_CAPSULE;
    for (int ring = 0; ring <= bands + is_capsule; ring++) {
        bool is_lower = ring > bands / 2;
        int step = is_lower ? ring - is_capsule : ring;
        double polar = LM_PI * step / bands, sine = step % bands ? sin(polar) : 0,
               cosine = cos(polar);
        write_ring(&lathe, vec3_add_scaled(is_lower ? bottom : top, lathe.axis, r * cosine),
                   r * sine, sine, cosine, (polar * r + is_lower * length) / (LM_PI * r + length),
                   ring > 0);
    }
}

static void write_custom_mesh(ShapeWriter *writer, ShapeSize size) {
    const limn_mesh_desc *mesh = writer->shape->mesh;
    for (size_t i = 0; i < size.vertices; i++) {
        float normal[3] = {0}, uv[2] = {0}, color[4] = {1, 1, 1, 1};
        copy_attribute(normal, mesh->normals, mesh->strides.normals, 3, i);
        copy_attribute(uv, mesh->uvs, mesh->strides.uvs, 2, i);
        copy_attribute(color, mesh->colors, mesh->strides.colors, 4, i);
        write_vertex(
            writer,
            vec3_from_floats(vertex_attribute(mesh->positions, mesh->strides.positions, 3, i)),
            transform_normal(&writer->cofactors, vec3_from_floats(normal)), uv[0], uv[1]);
        for (size_t c = 0; writer->arrays.colors && c < 4; c++)
            writer->arrays.colors[i][c] *= color[c];
    }
    for (size_t i = 0; i < size.primitives; i++) {
        uint32_t corners[3];
        for (size_t k = 0; k < 3; k++) {
            size_t place = size.corners * i + LM_MIN(k, size.corners - 1);
            corners[k] = mesh->indices ? mesh->indices[place] : (uint32_t)place;
        }
        write_corners(writer, corners[0], corners[1], corners[2]);
    }
}

void lm_make_shape(const limn_shape *shape, Vec3 origin, limn_color tint, ShapeArrays arrays) {
    ShapeSize size = lm_shape_size(shape);
    ShapeWriter writer = {shape, shape->transform, cofactors_of_transform(&shape->transform),
                          arrays, 0};
    Vec3 translation = vec3_sub(transform_column(&shape->transform, 3), origin);
    memcpy(&writer.transform.m[12], &translation, sizeof translation);
    writer.cofactors.is_mirroring &= size.corners == 3;
    for (size_t i = 0; arrays.colors && i < size.vertices; i++)
        memcpy(arrays.colors[i], (float[]){tint.r, tint.g, tint.b, 1}, sizeof *arrays.colors);

    const Vec3 *p = shape->points;
    switch (shape->type) {
    case LIMN_SHAPE_CUBE: write_cube(&writer); break;
    case LIMN_SHAPE_LINE:
        for (int i = 0; i < 2; i++) write_vertex(&writer, p[i], (Vec3){0}, (float)i, 0);
        write_corners(&writer, 0, 1, 1);
        break;
    case LIMN_SHAPE_TRIANGLE:
    case LIMN_SHAPE_QUAD:
        write_face(&writer, p, (uint32_t)size.vertices,
                   vec3_cross(vec3_sub(p[2], p[0]), vec3_sub(p[size.vertices - 1], p[1])));
        break;
    case LIMN_SHAPE_MESH: write_custom_mesh(&writer, size); break;
    default: write_round_shape(&writer);
    }
}

void *lm_describe_shape(limn_context *context, const limn_shape *shape, limn_mesh_desc *desc) {
    ShapeSize size = lm_shape_size(shape);
    bool is_custom = shape->type == LIMN_SHAPE_MESH, has_colors = is_custom && shape->mesh->colors;
    size_t color_count = has_colors ? size.vertices : 0;
    Vertex *vertices = lm_allocate(context, 1,
                                   size.vertices * sizeof(Vertex) + sizeof(float[4]) * color_count +
                                       sizeof(uint32_t[3]) * size.primitives);
    if (!vertices) return NULL;
    float(*colors)[4] = (void *)(vertices + size.vertices);
    uint32_t *corners = (void *)(colors + color_count);
    lm_make_shape(shape, (Vec3){0}, (limn_color){1, 1, 1},
                  (ShapeArrays){vertices, has_colors ? colors : NULL, corners, 0});
    for (size_t i = 0; size.corners < 3 && i < size.corners * size.primitives; i++)
        corners[i] = corners[i / size.corners * 3 + i % size.corners];
    *desc = (limn_mesh_desc){
        .name = desc->name,
        .sphere = desc->sphere,
        .vertex_count = size.vertices,
        .positions = vertices->position,
        .normals = (is_custom ? shape->mesh->normals != NULL : size.corners == 3) ? vertices->normal
                                                                                  : NULL,
        .uvs = !is_custom || shape->mesh->uvs ? vertices->uv : NULL,
        .colors = has_colors ? *colors : NULL,
        .strides = {.positions = sizeof(Vertex), .normals = sizeof(Vertex), .uvs = sizeof(Vertex)},
        .indices = corners,
        .material_count = desc->material_count,
        .materials = desc->materials,
    };
    count_primitives(desc, size.corners, size.primitives);
    return vertices;
}

limn_result limn_add_shape(limn_scene *scene, const limn_shape *shape, limn_material material,
                           limn_mesh *mesh) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_shape settled = shape ? *shape : (limn_shape){0};
    const char *problem = shape ? lm_settle_shape(&settled) : "it is null";
    if (problem) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "shape: %s", problem);
    limn_mesh_desc desc = {.material_count = 1, .materials = &material};
    void *memory = lm_describe_shape(scene->context, &settled, &desc);
    limn_result result =
        memory ? limn_add_mesh(scene, &desc, mesh) : fail_out_of_memory(scene->context);
    lm_free(scene->context, memory);
    return result;
}

Ball lm_shape_ball(const limn_shape *shape) {
    if (shape->type == LIMN_SHAPE_MESH) return (Ball){.radius = INFINITY};
    static const int point_counts[] = {1, 1, 2, 2, 2, 3, 4};
    double reach = 0, squared_stretch = 0;
    for (int i = 1; i < point_counts[shape->type]; i++)
        reach = fmax(reach, vec3_length(vec3_sub(shape->points[i], shape->points[0])));
    if (shape->type <= LIMN_SHAPE_CYLINDER)
        reach += shape->radius * (shape->type == LIMN_SHAPE_CUBE ? sqrt(3) : 1);
    for (size_t i = 0; i < 3; i++)
        squared_stretch += vec3_dot(transform_column(&shape->transform, i),
                                    transform_column(&shape->transform, i));
    return (Ball){transform_point(&shape->transform, shape->points[0]),
                  reach * sqrt(squared_stretch)};
}
