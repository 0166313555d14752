// Masks for instruction sets that hold them in ordinary registers, a lane of ones for true.
#pragma once

typedef PartInt PartMask;

// clang-format off
LM_WIDE PartMask part_less(PartFloat a, PartFloat b) { return a < b; }
LM_WIDE PartMask part_at_most(PartFloat a, PartFloat b) { return a <= b; }
LM_WIDE PartMask part_less_int(PartInt a, PartInt b) { return a < b; }
LM_WIDE PartMask part_equal_int(PartInt a, PartInt b) { return a == b; }
LM_WIDE PartMask part_mask_and(PartMask a, PartMask b) { return a & b; }
LM_WIDE PartMask part_mask_or(PartMask a, PartMask b) { return a | b; }
// clang-format on

LM_WIDE PartInt part_lane_bits(void) {
    static const int32_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128};
    PartInt part;
    memcpy(&part, bits, sizeof part);
    return part;
}

LM_WIDE PartMask part_mask_from_bits(unsigned bits) {
    return (part_lane_bits() & (int32_t)bits) == part_lane_bits();
}
