// A texture in the form that the sampler reads: swizzled, bordered and mipmapped.
#pragma once

#include "base/context.h"

// A texel keeps the square roots of three linear values in 32 bits, so that one multiplication
// decodes two of them in 16-bit lanes. The first root is the low half-word and the second the high
// one. Their lowest five bits also spell the third, its high bits first.
enum {
    TEXEL_ROOT_ONE = 46272, // 723 << 6, so the third root can be exactly one as well
    TEXEL_ONE = TEXEL_ROOT_ONE / 64 * TEXEL_ROOT_ONE / 1024, // squared, it fits a signed 16 bits
};

// A level has a border of one texel, repeated from the far side. It is stored in strips 8 texels
// high, column by column, and each column ends with a copy of the next strip's first texel. So the
// four texels of any bilinear footprint are two adjacent pairs, 36 bytes apart.
enum {
    STRIP_SHIFT = 3,
    STRIP_HEIGHT = 1 << STRIP_SHIFT,
    STRIP_COLUMN = STRIP_HEIGHT + 1,
    MIP_LEVELS = 16
};

typedef enum MipContent {
    MIP_COLOR,        // sRGB colour; alpha is ignored
    MIP_CUTOUT_COLOR, // the same, but transparent texels do not tint the others
    MIP_DATA,    // green, blue and red as linear numbers, since many maps read only the first two
    MIP_ALPHA,   // alpha in the first value
    MIP_OPACITY, // the same, from brightness if the image is opaque throughout
    // Added to one of the last two: every level keeps the share that passes any cutoff.
    MIP_KEEPING_COVERAGE = 8,
} MipContent;

typedef struct MipChain {
    struct MipChain *next;
    MipContent content;
    bool is_due, built; // a requested chain is not built until it, or one beside it, is due
    int width, height, level_count;
    int32_t level_starts[MIP_LEVELS]; // in texels
    _Alignas(CACHE_LINE) uint32_t texels[];
} MipChain;

static inline int level_side(int side, int level) { return LM_MAX(side >> level, 1); }
static inline int strip_count(int height) { return (height >> STRIP_SHIFT) + 1; }

struct Texture;

// Finds the chain, or makes one to be filled by lm_build_mip_chains. Returns null without memory.
MipChain *lm_request_mip_chain(limn_context *context, struct Texture *texture, MipContent content);

// Fills the scene's due chains in parallel, and adds the number of textures worked on to
// `built`. A texture that cannot be decoded gets a warning, and its chains stay unbuilt.
limn_result lm_build_mip_chains(limn_scene *scene, uint32_t *built);

void lm_free_mip_chains(limn_context *context, struct Texture *texture);
