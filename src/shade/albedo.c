#include "shade/albedo.h"

const AlbedoTables *lm_albedo_tables(limn_context *context, size_t needed, Job *fill_row) {
    if (!context->albedo_tables)
        context->albedo_tables = lm_allocate(context, 1, sizeof(AlbedoTables));
    if (context->albedo_tables && needed > context->albedo_table_count) {
        lm_parallel_for(context, needed * ALBEDO_SIDE, fill_row, context->albedo_tables);
        context->albedo_table_count = needed;
    }
    return context->albedo_tables;
}
