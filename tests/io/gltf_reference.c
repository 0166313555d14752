#include "gltf_reference.h"

#include "fixture.h"

#include <limits.h>

static json_t *item_of(const json_t *owner, const char *key, size_t index) {
    return json_array_get(json_object_get(owner, key), index);
}

static size_t length_of(const json_t *owner, const char *key) {
    return json_array_size(json_object_get(owner, key));
}

static size_t integer_of(const json_t *owner, const char *key) {
    return (size_t)json_number_value(json_object_get(owner, key));
}

static bool says(const json_t *owner, const char *key, const char *text) {
    const char *value = json_string_value(json_object_get(owner, key));
    return value && strcmp(value, text) == 0;
}

static void read_numbers(const json_t *owner, const char *key, double *values) {
    for (size_t i = 0; i < length_of(owner, key); i++)
        values[i] = json_number_value(item_of(owner, key, i));
}

// ---- The file ----------------------------------------------------------------------------------

enum { GLB_DOCUMENT_START = 20, GLB_CHUNK_HEADER = 8 };

static size_t glb_document_size(const uint8_t *file) {
    uint32_t size;
    memcpy(&size, &file[12], sizeof size);
    return size;
}

json_t *read_gltf_document(const char *path) {
    size_t size;
    uint8_t *file = read_bytes(path, &size);
    bool is_glb = memcmp(file, "glTF", 4) == 0;
    json_t *root = json_loadb((const char *)file + (is_glb ? GLB_DOCUMENT_START : 0),
                              is_glb ? glb_document_size(file) : size, 0, NULL);
    free(file);
    assert_non_null(root);
    return root;
}

static uint8_t *decode_base64(const char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *bytes = calloc(strlen(text) + 1, 1);
    for (size_t bit = 0; *text && *text != '='; text++)
        for (int b = 5; b >= 0; b--, bit++)
            bytes[bit / 8] |= ((strchr(digits, *text) - digits) >> b & 1) << (7 - bit % 8);
    return bytes;
}

static uint8_t *read_buffer(const char *path, const json_t *buffer) {
    const char *uri = json_string_value(json_object_get(buffer, "uri"));
    size_t size;
    if (!uri) {
        uint8_t *file = read_bytes(path, &size);
        size_t start = GLB_DOCUMENT_START + glb_document_size(file) + GLB_CHUNK_HEADER;
        return memmove(file, file + start, size - start);
    }
    if (strncmp(uri, "data:", 5) == 0) return decode_base64(strchr(uri, ',') + 1);
    const char *slash = strrchr(path, '/');
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, uri);
    return read_bytes(beside, &size);
}

static double read_component(const uint8_t *bytes, size_t type, bool normalized) {
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float f32;
    } value;
    memcpy(&value, bytes, type < 5122 ? 1 : type < 5125 ? 2 : 4);
    switch (type) {
    case 5120: return normalized ? fmax(value.i8 / 127.0, -1) : value.i8;
    case 5121: return normalized ? value.u8 / 255.0 : value.u8;
    case 5122: return normalized ? fmax(value.i16 / 32767.0, -1) : value.i16;
    case 5123: return normalized ? value.u16 / 65535.0 : value.u16;
    case 5125: return value.u32;
    default: return value.f32;
    }
}

// `place` has the view and the offset, and `format` the type of the components.
static void read_element(const Reference *reference, const json_t *place, const json_t *format,
                         size_t width, size_t index, double *values) {
    const json_t *view = item_of(reference->root, "bufferViews", integer_of(place, "bufferView"));
    size_t type = integer_of(format, "componentType"), size = type < 5122 ? 1 : type < 5125 ? 2 : 4;
    size_t stride = integer_of(view, "byteStride") ? integer_of(view, "byteStride") : width * size;
    const uint8_t *bytes = reference->buffers[integer_of(view, "buffer")] +
                           integer_of(view, "byteOffset") + integer_of(place, "byteOffset");
    for (size_t c = 0; c < width; c++)
        values[c] = read_component(bytes + index * stride + c * size, type,
                                   json_is_true(json_object_get(format, "normalized")));
}

static double *read_accessor(const Reference *reference, const json_t *accessor) {
    const char *type = json_string_value(json_object_get(accessor, "type"));
    size_t width = *type == 'S' ? 1 : *type == 'V' ? (size_t)(type[3] - '0') : 16;
    size_t count = integer_of(accessor, "count");
    double *values = calloc(count * width + 1, sizeof *values);
    for (size_t i = 0; json_object_get(accessor, "bufferView") && i < count; i++)
        read_element(reference, accessor, accessor, width, i, &values[i * width]);

    const json_t *sparse = json_object_get(accessor, "sparse");
    const json_t *indices = json_object_get(sparse, "indices");
    for (size_t i = 0; i < integer_of(sparse, "count"); i++) {
        double index;
        read_element(reference, indices, indices, 1, i, &index);
        read_element(reference, json_object_get(sparse, "values"), accessor, width, i,
                     &values[(size_t)index * width]);
    }
    return values;
}

Reference open_reference(const char *path) {
    json_t *root = read_gltf_document(path);
    Reference reference = {root, calloc(length_of(root, "buffers") + 1, sizeof(uint8_t *)),
                           calloc(length_of(root, "accessors") + 1, sizeof(double *))};
    for (size_t i = 0; i < length_of(root, "buffers"); i++)
        reference.buffers[i] = read_buffer(path, item_of(root, "buffers", i));
    for (size_t i = 0; i < length_of(root, "accessors"); i++)
        reference.accessors[i] = read_accessor(&reference, item_of(root, "accessors", i));
    return reference;
}

void close_reference(Reference *reference) {
    for (uint8_t **buffer = reference->buffers; *buffer; buffer++) free(*buffer);
    for (double **accessor = reference->accessors; *accessor; accessor++) free(*accessor);
    free(reference->buffers);
    free(reference->accessors);
    json_decref(reference->root);
}

// Null if the member is absent.
static const double *values_of(const Reference *reference, const json_t *owner, const char *key) {
    return json_object_get(owner, key) ? reference->accessors[integer_of(owner, key)] : NULL;
}

static size_t count_of(const Reference *reference, const json_t *owner, const char *key) {
    return integer_of(item_of(reference->root, "accessors", integer_of(owner, key)), "count");
}

// ---- Keys, by appendix C -----------------------------------------------------------------------

typedef struct Moment {
    const Reference *reference;
    const json_t *animation; // null at rest
    double time;
} Moment;

const double *reference_times(const Reference *reference, int animation, size_t sampler,
                              size_t *count) {
    const json_t *json =
        item_of(item_of(reference->root, "animations", (size_t)animation), "samplers", sampler);
    *count = count_of(reference, json, "input");
    return values_of(reference, json, "input");
}

static double dot4(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

// Quantized keys are only nearly of unit length.
static void slerp(const double *from, const double *to, double t, double *out) {
    double from_length = sqrt(dot4(from, from)), to_length = sqrt(dot4(to, to));
    double cosine = dot4(from, to) / (from_length * to_length), a = acos(fmin(fabs(cosine), 1));
    double first = a > 0 ? sin(a * (1 - t)) / sin(a) : 1 - t;
    double second = (a > 0 ? sin(a * t) / sin(a) : t) * (cosine < 0 ? -1 : 1);
    for (int c = 0; c < 4; c++) out[c] = first * from[c] / from_length + second * to[c] / to_length;
}

static void sample(Moment moment, const json_t *sampler, bool is_rotation, size_t width,
                   double *out) {
    const double *times = values_of(moment.reference, sampler, "input");
    size_t count = count_of(moment.reference, sampler, "input"), k = 0;
    while (k + 1 < count && times[k + 1] <= moment.time) k++;
    bool is_cubic = says(sampler, "interpolation", "CUBICSPLINE");
    const double *from =
        values_of(moment.reference, sampler, "output") + (is_cubic ? 3 * k + 1 : k) * width;
    if (k + 1 == count || moment.time <= times[k] || says(sampler, "interpolation", "STEP")) {
        memcpy(out, from, width * sizeof *out);
        return;
    }
    double span = times[k + 1] - times[k], t = (moment.time - times[k]) / span;
    double t2 = t * t, t3 = t2 * t;
    if (is_cubic)
        for (size_t c = 0; c < width; c++)
            out[c] = (2 * t3 - 3 * t2 + 1) * from[c] + span * (t3 - 2 * t2 + t) * from[width + c] +
                     (-2 * t3 + 3 * t2) * from[3 * width + c] +
                     span * (t3 - t2) * from[2 * width + c];
    else if (is_rotation)
        slerp(from, from + width, t, out);
    else
        for (size_t c = 0; c < width; c++) out[c] = (1 - t) * from[c] + t * from[width + c];
}

// Leaves the values alone if neither the node nor the animation has any.
static void read_property(Moment moment, size_t node, const char *path, size_t width, double *out) {
    read_numbers(item_of(moment.reference->root, "nodes", node), path, out);
    for (size_t i = 0; i < length_of(moment.animation, "channels"); i++) {
        const json_t *channel = item_of(moment.animation, "channels", i);
        const json_t *target = json_object_get(channel, "target");
        if (integer_of(target, "node") == node && json_object_get(target, "node") &&
            says(target, "path", path))
            sample(moment, item_of(moment.animation, "samplers", integer_of(channel, "sampler")),
                   strcmp(path, "rotation") == 0, width, out);
    }
}

// ---- Nodes -------------------------------------------------------------------------------------

static void multiply_point(const double matrix[16], double p[3]) {
    double x = p[0], y = p[1], z = p[2];
    for (int r = 0; r < 3; r++)
        p[r] = matrix[r] * x + matrix[4 + r] * y + matrix[8 + r] * z + matrix[12 + r];
}

// As q p q*, with q made a unit.
static void rotate_point(const double q[4], double p[3]) {
    double along = q[0] * p[0] + q[1] * p[1] + q[2] * p[2], norm = dot4(q, q), old[3];
    memcpy(old, p, sizeof old);
    for (int i = 0; i < 3; i++) {
        double across = q[(i + 1) % 3] * old[(i + 2) % 3] - q[(i + 2) % 3] * old[(i + 1) % 3];
        p[i] = ((2 * q[3] * q[3] - norm) * old[i] + 2 * along * q[i] + 2 * q[3] * across) / norm;
    }
}

static size_t parent_of(const json_t *root, size_t child) {
    const json_t *nodes = json_object_get(root, "nodes");
    for (size_t n = 0; n < json_array_size(nodes); n++) {
        const json_t *children = json_object_get(json_array_get(nodes, n), "children");
        for (size_t c = 0; c < json_array_size(children); c++)
            if ((size_t)json_integer_value(json_array_get(children, c)) == child) return n;
    }
    return SIZE_MAX;
}

typedef struct Frame {
    double m[16];
} Frame;

// Carries the origin and the three unit points up through the node and its ancestors.
static Frame global_frame(Moment moment, size_t node) {
    const json_t *root = moment.reference->root;
    double points[4][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}};
    for (; node != SIZE_MAX; node = parent_of(root, node)) {
        double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        read_property(moment, node, "translation", 3, t);
        read_property(moment, node, "rotation", 4, r);
        read_property(moment, node, "scale", 3, s);
        read_numbers(item_of(root, "nodes", node), "matrix", matrix);
        for (int i = 0; i < 4; i++) {
            for (int c = 0; c < 3; c++) points[i][c] *= s[c];
            rotate_point(r, points[i]);
            for (int c = 0; c < 3; c++) points[i][c] += t[c];
            multiply_point(matrix, points[i]);
        }
    }
    Frame frame = {{0}};
    for (int i = 0; i < 4; i++)
        for (int c = 0; c < 3; c++) frame.m[4 * i + c] = points[i][c] - (i < 3 ? points[3][c] : 0);
    return frame;
}

// ---- Vertices ----------------------------------------------------------------------------------

typedef struct Deformer {
    double *weights;
    Frame *frames; // the skin's joints, or the node alone
    const double *inverse_binds;
    bool is_skinned;
} Deformer;

static void pose_vertex(const Reference *reference, const Deformer *deformer,
                        const json_t *primitive, size_t vertex, double out[3]) {
    const json_t *attributes = json_object_get(primitive, "attributes");
    double morphed[3];
    memcpy(morphed, values_of(reference, attributes, "POSITION") + 3 * vertex, sizeof morphed);
    for (size_t t = 0; t < length_of(primitive, "targets"); t++) {
        const double *shifts = values_of(reference, item_of(primitive, "targets", t), "POSITION");
        for (size_t c = 0; shifts && c < 3; c++)
            morphed[c] += deformer->weights[t] * shifts[3 * vertex + c];
    }
    if (!deformer->is_skinned) {
        multiply_point(deformer->frames->m, memcpy(out, morphed, sizeof morphed));
        return;
    }
    const double *joints = values_of(reference, attributes, "JOINTS_0") + 4 * vertex;
    const double *weights = values_of(reference, attributes, "WEIGHTS_0") + 4 * vertex;
    double total = weights[0] + weights[1] + weights[2] + weights[3];
    out[0] = out[1] = out[2] = 0;
    for (int i = 0; i < 4; i++) {
        if (weights[i] == 0) continue;
        size_t joint = (size_t)joints[i];
        double p[3] = {morphed[0], morphed[1], morphed[2]};
        if (deformer->inverse_binds) multiply_point(&deformer->inverse_binds[16 * joint], p);
        multiply_point(deformer->frames[joint].m, p);
        for (int c = 0; c < 3; c++) out[c] += weights[i] / total * p[c];
    }
}

static Deformer make_deformer(Moment moment, size_t node, const json_t *mesh) {
    const json_t *root = moment.reference->root, *json = item_of(root, "nodes", node);
    const json_t *skin =
        json_object_get(json, "skin") ? item_of(root, "skins", integer_of(json, "skin")) : NULL;
    size_t target_count = length_of(item_of(mesh, "primitives", 0), "targets");
    Deformer deformer = {.weights = calloc(target_count + 1, sizeof(double)),
                         .frames = calloc(length_of(skin, "joints") + 1, sizeof(Frame)),
                         .inverse_binds = values_of(moment.reference, skin, "inverseBindMatrices"),
                         .is_skinned = skin != NULL};
    read_numbers(mesh, "weights", deformer.weights);
    read_property(moment, node, "weights", target_count, deformer.weights);
    if (!skin) *deformer.frames = global_frame(moment, node);
    for (size_t i = 0; i < length_of(skin, "joints"); i++)
        deformer.frames[i] =
            global_frame(moment, (size_t)json_integer_value(item_of(skin, "joints", i)));
    return deformer;
}

static size_t count_corners(const Reference *reference, const json_t *primitive) {
    if (json_object_get(primitive, "mode")) assert_int_equal(integer_of(primitive, "mode"), 4);
    if (json_object_get(primitive, "indices")) return count_of(reference, primitive, "indices");
    return count_of(reference, json_object_get(primitive, "attributes"), "POSITION");
}

ReferencePoints reference_corners(const Reference *reference, size_t node, int animation,
                                  double time) {
    const json_t *root = reference->root;
    const json_t *mesh = item_of(root, "meshes", integer_of(item_of(root, "nodes", node), "mesh"));
    Moment moment = {reference, item_of(root, "animations", (size_t)animation), time};
    Deformer deformer = make_deformer(moment, node, mesh);

    size_t total = 0;
    for (size_t p = 0; p < length_of(mesh, "primitives"); p++)
        total += count_corners(reference, item_of(mesh, "primitives", p));
    ReferencePoints corners = {calloc(total + 1, sizeof *corners.points), 0};
    for (size_t p = 0; p < length_of(mesh, "primitives"); p++) {
        const json_t *primitive = item_of(mesh, "primitives", p);
        const double *indices = values_of(reference, primitive, "indices");
        for (size_t i = 0, count = count_corners(reference, primitive); i < count; i++)
            pose_vertex(reference, &deformer, primitive, indices ? (size_t)indices[i] : i,
                        corners.points[corners.count++]);
    }
    free(deformer.weights);
    free(deformer.frames);
    return corners;
}
