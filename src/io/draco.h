// A C face for Draco's decoder, which is C++. Every call may be made on any thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A zeroed one is empty.
typedef struct DracoGeometry {
    void *decoded; // null after a fault
    size_t vertex_count, triangle_count;
    char fault[96];
} DracoGeometry;

void lm_decode_draco(const uint8_t *bytes, size_t size, DracoGeometry *geometry);
void lm_free_draco(DracoGeometry *geometry);

void lm_read_draco_indices(const DracoGeometry *geometry, uint32_t *indices);
// False if there is no attribute of that id with so many components.
bool lm_read_draco_attribute(const DracoGeometry *geometry, uint32_t id, bool normalized,
                             size_t components, float *values);

#ifdef __cplusplus
}
#endif
