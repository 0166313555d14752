// Tells the two kinds of STL file apart, and adds the facets as one flat-shaded mesh.
#include "io/stl.h"

#include "io/recentre.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "facets are read as they are stored");

// ---- Recognizing -------------------------------------------------------------------------------

static size_t claimed_stl_facets(const FileData *file) {
    uint32_t count;
    memcpy(&count, file->bytes + STL_HEADER_SIZE, sizeof count);
    return count;
}

static bool has_binary_stl_size(const FileData *file) {
    return file->size >= STL_FIRST_FACET &&
           file->size - STL_FIRST_FACET == (uint64_t)claimed_stl_facets(file) * STL_FACET_SIZE;
}

// Binary files may begin with "solid" too, but soon hold a zero byte.
static bool is_stl_text(const FileData *file) {
    if (file->size == 0 || has_binary_stl_size(file)) return false;
    size_t size = LM_MIN(file->size, 512);
    Text start = lm_text_file(file->bytes, size).text;
    return lm_text_is(text_take_word(&start), "solid") && !memchr(file->bytes, 0, size);
}

bool lm_looks_like_stl(const FileData *file) {
    return has_binary_stl_size(file) || is_stl_text(file);
}

// ---- Colours -----------------------------------------------------------------------------------

// Materialise Magics puts the whole object's colour into the header.
static bool find_stl_header_color(const uint8_t *header, limn_color *color) {
    static const char tag[] = "COLOR=";
    const uint8_t *found = memmem(header, STL_HEADER_SIZE - 3, tag, strlen(tag));
    if (!found) return false;
    const uint8_t *rgb = found + strlen(tag);
    *color =
        (limn_color){limn_linear_from_srgb(rgb[0] / 255.0f), limn_linear_from_srgb(rgb[1] / 255.0f),
                     limn_linear_from_srgb(rgb[2] / 255.0f)};
    return true;
}

// After such a header, a facet's own colour has the flag clear and red in the low bits. Without
// one, as VisCAM and SolidView write, it has the flag set and blue there.
static bool stl_attribute_is_color(const StlFacets *facets, uint32_t attribute) {
    return facets->has_color_header == !(attribute & STL_COLOR_FLAG);
}

// Zeros throughout are a writer that left the field alone, not a black model.
static bool has_stl_facet_colors(const StlMesh *mesh) {
    for (size_t i = 0; i < mesh->vertex_count; i++)
        if (mesh->vertices[i].attribute) return true;
    return false;
}

static float *decode_stl_colors(Loader *loader, const StlFacets *facets, const StlMesh *mesh,
                                limn_color fallback) {
    float *colors = lm_load_allocate(loader, mesh->vertex_count, 4 * sizeof(float));
    float levels[32];
    for (int i = 0; i < 32; i++) levels[i] = limn_linear_from_srgb((float)i / 31);
    int red_shift = facets->has_color_header ? 0 : 10;
    for (size_t i = 0; colors && i < mesh->vertex_count; i++) {
        uint32_t bits = mesh->vertices[i].attribute;
        limn_color color = fallback;
        if (stl_attribute_is_color(facets, bits))
            color = (limn_color){levels[bits >> red_shift & 31], levels[bits >> 5 & 31],
                                 levels[bits >> (10 - red_shift) & 31]};
        memcpy(&colors[4 * i], (float[]){color.r, color.g, color.b, 1}, 4 * sizeof(float));
    }
    return colors;
}

// ---- Reading -----------------------------------------------------------------------------------

static limn_result open_binary_stl(Loader *loader, StlFacets *facets, limn_color *color) {
    const FileData *file = &loader->file;
    if (file->size < STL_FIRST_FACET)
        return lm_load_fail(loader, LIMN_ERROR_FORMAT, "byte %zu: the STL header is cut short",
                            file->size);
    size_t held = (file->size - STL_FIRST_FACET) / STL_FACET_SIZE;
    facets->count = claimed_stl_facets(file);
    if (facets->count > held)
        return lm_load_fail(loader, LIMN_ERROR_FORMAT,
                            "byte %d: the header claims %zu facets, but the file holds %zu",
                            STL_HEADER_SIZE, facets->count, held);
    if (facets->count < held)
        lm_load_warn(loader, "what follows the header's %zu facets is ignored", facets->count);
    facets->records = file->bytes + STL_FIRST_FACET;
    facets->has_color_header = find_stl_header_color(file->bytes, color);
    return LIMN_OK;
}

static limn_result open_text_stl(Loader *loader, StlFacets *facets) {
    Vec3 *points = NULL;
    LM_TRY(lm_scan_stl_text(loader, &points, &facets->count));
    PointBounds bounds = empty_point_bounds();
    for (size_t i = 0; i < 3 * facets->count; i++) grow_point_bounds(&bounds, points[i]);
    facets->points = points;
    facets->origin = file_origin(bounds);
    return LIMN_OK;
}

limn_result lm_read_stl(Loader *loader) {
    limn_material_desc look = lm_neutral_material(false);
    StlFacets facets = {0};
    LM_TRY(is_stl_text(&loader->file) ? open_text_stl(loader, &facets)
                                      : open_binary_stl(loader, &facets, &look.base_color));
    if (facets.count == 0) return LIMN_OK;
    if (facets.count >= UINT32_MAX / 3)
        return lm_load_fail(loader, LIMN_ERROR_LIMIT, "%zu facets are too many", facets.count);

    StlMesh mesh;
    LM_TRY(lm_weld_stl_facets(loader, &facets, &mesh));
    limn_material material;
    limn_mesh_desc desc = {.vertex_count = mesh.vertex_count,
                           .positions = mesh.vertices->position,
                           .strides.positions = sizeof(StlVertex),
                           .triangle_count = facets.count,
                           .indices = mesh.indices,
                           .material_count = 1,
                           .materials = &material};
    if (has_stl_facet_colors(&mesh)) {
        desc.colors = decode_stl_colors(loader, &facets, &mesh, look.base_color);
        look = lm_neutral_material(true);
    }
    LM_TRY(lm_load_material(loader, &look, &material));
    return lm_load_sole_mesh(loader, desc, facets.origin);
}
