#include "draco.h"

#include <cstdio>
#include <draco/compression/decode.h>

static void keep_fault(DracoGeometry *geometry, const char *fault) {
    std::snprintf(geometry->fault, sizeof geometry->fault, "%s", fault);
}

void lm_decode_draco(const uint8_t *bytes, size_t size, DracoGeometry *geometry) try {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    auto result = draco::Decoder().DecodePointCloudFromBuffer(&buffer); // or a mesh, which is one
    if (!result.ok()) return keep_fault(geometry, result.status().error_msg());
    draco::PointCloud *cloud = std::move(result).value().release();
    const auto *mesh = dynamic_cast<const draco::Mesh *>(cloud);
    *geometry = {cloud, cloud->num_points(), mesh ? mesh->num_faces() : 0, ""};
} catch (const std::exception &) {
    keep_fault(geometry, "it needs more memory than there is");
}

void lm_free_draco(DracoGeometry *geometry) {
    delete static_cast<draco::PointCloud *>(geometry->decoded);
}

void lm_read_draco_indices(const DracoGeometry *geometry, uint32_t *indices) {
    const auto *cloud = static_cast<const draco::PointCloud *>(geometry->decoded);
    for (draco::FaceIndex i(0); i < geometry->triangle_count; ++i)
        for (draco::PointIndex corner : static_cast<const draco::Mesh *>(cloud)->face(i))
            *indices++ = corner.value();
}

bool lm_read_draco_attribute(const DracoGeometry *geometry, uint32_t id, bool normalized,
                             size_t components, float *values) {
    auto *cloud = static_cast<draco::PointCloud *>(geometry->decoded);
    draco::PointAttribute *attribute = nullptr;
    for (int i = 0; i < cloud->num_attributes(); i++)
        if (cloud->attribute(i)->unique_id() == id) attribute = cloud->attribute(i);
    if (!attribute || attribute->num_components() != components) return false;
    attribute->set_normalized(normalized);
    for (draco::PointIndex i(0); i < geometry->vertex_count; ++i, values += components) {
        draco::AttributeValueIndex place = attribute->mapped_index(i);
        if (place >= attribute->size() || !attribute->ConvertValue(place, values)) return false;
    }
    return true;
}
