// Closes what an instruction set's file opened, so that another can follow it.
#pragma once

#if defined(LM_HAS_OWN_OPTIONS) && defined(__clang__)
#pragma clang attribute pop
#elif defined(LM_HAS_OWN_OPTIONS)
#pragma GCC pop_options
#endif

#undef LM_HAS_OWN_OPTIONS
#undef LM_WIDE
#undef LM_EACH_PART
#undef LM_LANE_LOOP
#undef LM_OUTLINED
