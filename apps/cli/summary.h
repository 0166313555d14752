// The statistics of timed frames, as JSON and as a table.
#pragma once

#include "timings.h"

// The first series' keys, with the second's under "versus".
json_t *summarize_timings(const Timings *timings);

// Prints an object such as summarize_timings returns, one column for each series.
void print_summary(json_t *summary);
