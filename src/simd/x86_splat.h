// An integer in every lane of an x86 register.
#pragma once

// GCC 12 would rebuild an integer constant from a general register at every use. Disguised as
// floats, it is one broadcast from memory.
LM_WIDE PartInt part_splat(int32_t x) {
    PartFloat bits = (PartFloat)((PartInt){0} + x);
#ifndef __clang__
    if (__builtin_constant_p(x) && x != 0 && x != -1) __asm__("" : "+v"(bits));
#endif
    return (PartInt)bits;
}
