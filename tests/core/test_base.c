// Arenas, the texture heap, the parallel for, CPU quotas and transforms.
#include "base/jobs.h"
#include "base/system.h"

#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t mebibyte = 1 << 20;

typedef struct Piece {
    uint8_t *start;
    size_t size;
} Piece;

// Checks a new piece against the others, and writes to both of its ends.
static void claim_piece(Piece *pieces, int count, int index, void *start, size_t size) {
    assert_that(start && (uintptr_t)start % CACHE_LINE == 0, "%p is null or not aligned", start);
    Piece piece = {start, size};
    for (int i = 0; i < count; i++)
        assert_true(!pieces[i].start || pieces[i].start + pieces[i].size <= piece.start ||
                    piece.start + size <= pieces[i].start);
    piece.start[0] = piece.start[size - 1] = (uint8_t)index;
    pieces[index] = piece;
}

TEST(arena_pieces_are_aligned_and_apart) {
    Arena arena;
    ArenaCursor cursor = {0};
    Random random = {1};
    Piece pieces[400] = {0};
    lm_arena_create(&arena);
    for (int i = 0; i < COUNT(pieces); i++) {
        size_t size = 1 + random_below(&random, i % 5 ? 300 : 200000);
        void *start = i % 2 ? lm_arena_push(&arena, size, 1) : lm_arena_take(&arena, &cursor, size);
        claim_piece(pieces, i, i, start, size);
    }
    assert_non_null(lm_arena_push(&arena, 0, 8));
    assert_null(lm_arena_push(&arena, SIZE_MAX / 2, 4));
    assert_null(lm_arena_push(&arena, SIZE_MAX - 8, 1));
    lm_arena_destroy(&arena);
}

TEST(arena_chains_blocks_and_reuses_them_after_a_reset) {
    const size_t sizes[] = {100, 5 * mebibyte, 260 * mebibyte, 100};
    Piece pieces[COUNT(sizes)] = {0};
    Arena arena;
    lm_arena_create(&arena);
    for (int i = 0; i < COUNT(sizes); i++)
        claim_piece(pieces, i, i, lm_arena_push(&arena, 1, sizes[i]), sizes[i]);
    assert_ptr_not_equal(arena.current, arena.first);

    unsigned system_calls = arena.system_calls;
    lm_arena_reset(&arena);
    for (int i = 0; i < COUNT(sizes); i++)
        assert_ptr_equal(lm_arena_push(&arena, 1, sizes[i]), pieces[i].start);
    assert_int_equal(arena.system_calls, system_calls);
    lm_arena_destroy(&arena);
}

TEST(arena_has_room_for_a_frame_that_takes_a_little_more) {
    for (size_t size = mebibyte; size < 40 * mebibyte; size += mebibyte / 4) {
        Arena arena;
        lm_arena_create(&arena);
        unsigned system_calls[2];
        for (size_t frame = 0; frame < 2; frame++) {
            lm_arena_reset(&arena);
            for (size_t used = 0; used < size + frame * size / 20; used += 32768)
                assert_non_null(lm_arena_push(&arena, 1, 32768));
            lm_arena_leave_room(&arena);
            system_calls[frame] = arena.system_calls;
        }
        assert_int_equal(system_calls[1], system_calls[0]);
        lm_arena_destroy(&arena);
    }
}

static void fill_arena_under_a_limit(__attribute__((unused)) void *argument) {
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_that(file && fgets(text, sizeof text, file), "the process's size is unknown");
    fclose(file);
    rlim_t bytes = strtoul(text, NULL, 10) * sysconf(_SC_PAGESIZE) + 64 * mebibyte;
    struct rlimit limit = {bytes, bytes};
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
    if (limit.rlim_cur != bytes) return; // an emulator ignores this limit

    Arena arena;
    Piece pieces[8] = {0};
    lm_arena_create(&arena);
    for (int i = 0; i < COUNT(pieces); i++)
        claim_piece(pieces, i, i, lm_arena_push(&arena, 3, mebibyte), 3 * mebibyte);
    assert_null(lm_arena_push(&arena, 100, mebibyte));
    assert_non_null(lm_arena_push(&arena, 3, mebibyte));
    lm_arena_destroy(&arena);
}

TEST(arena_works_in_a_small_address_space) {
#if defined(LM_ADDRESS_SANITIZER) || defined(UNDER_THREAD_SANITIZER)
    skip(); // their shadow memory does not fit
#endif
    run_in_child(fill_arena_under_a_limit, NULL);
}

TEST(heap_splits_and_merges) {
    Heap heap = {0};
    void *blocks[4];
    for (int i = 0; i < COUNT(blocks); i++) blocks[i] = lm_heap_allocate(&heap, 1000);
    lm_heap_free(&heap, blocks[0]);
    lm_heap_free(&heap, blocks[2]);
    lm_heap_free(&heap, blocks[1]);
    assert_ptr_equal(lm_heap_allocate(&heap, 3000), blocks[0]);
    assert_null(lm_heap_allocate(&heap, SIZE_MAX - 8));
    assert_int_equal(heap.system_calls, 1);
    lm_heap_free(&heap, blocks[0]);
    lm_heap_free(&heap, blocks[3]);
    assert_int_equal(heap.mapped_bytes, 0);
}

TEST(heap_blocks_never_overlap_and_all_return) {
    enum { STEPS = 4000 };
    Heap heap = {0};
    Random random = {2};
    Piece pieces[100] = {0};
    for (int step = 0; step < STEPS + COUNT(pieces); step++) {
        int i = step < STEPS ? random_below(&random, COUNT(pieces)) : step - STEPS;
        if (pieces[i].start) {
            assert_true(pieces[i].start[0] == i && pieces[i].start[pieces[i].size - 1] == i);
            lm_heap_free(&heap, pieces[i].start);
            pieces[i].start = NULL;
        } else if (step < STEPS) {
            size_t size = (size_t)exp2(random_between(&random, 0, 22));
            claim_piece(pieces, COUNT(pieces), i, lm_heap_allocate(&heap, size), size);
        }
    }
    assert_int_equal(heap.mapped_bytes, 0);
    assert_null(heap.free_blocks);
}

enum { MOST_JOBS = 1000, MOST_WORKERS = 64, INNER_JOBS = 10 };

typedef struct Tally {
    limn_context *context;
    int runs[MOST_JOBS]; // not atomic, so that a sanitizer checks the ordering
    atomic_bool busy[MOST_WORKERS], clashed;
} Tally;

static void count_run(void *shared, size_t index, int worker) {
    Tally *tally = shared;
    if (worker >= limn_thread_count(tally->context) || atomic_exchange(&tally->busy[worker], true))
        tally->clashed = true;
    tally->runs[index]++;
    tally->busy[worker] = false;
}

static void assert_each_index_runs_once(void *context) {
    const size_t counts[] = {0, 1, 2, 63, MOST_JOBS, 3, 3, 3};
    for (int round = 0; round < 3 * COUNT(counts); round++) {
        size_t count = counts[round % COUNT(counts)];
        Tally tally = {.context = context};
        lm_parallel_for(context, count, count_run, &tally);
        assert_false(tally.clashed);
        for (size_t i = 0; i < MOST_JOBS; i++) assert_int_equal(tally.runs[i], i < count);
    }
}

TEST(parallel_for_runs_each_index_once) {
    const int thread_counts[] = {1, 2, 3, 16, MOST_WORKERS};
    for (int i = 0; i < COUNT(thread_counts); i++) {
        limn_scene *scene = new_scene(thread_counts[i], NULL);
        assert_int_equal(limn_thread_count(limn_scene_context(scene)), thread_counts[i]);
        assert_each_index_runs_once(limn_scene_context(scene));
        free_scene(scene);
    }
}

static void count_inner_run(void *shared, size_t index, __attribute__((unused)) int worker) {
    ((int *)shared)[index]++;
}

static void start_inner_runs(void *shared, size_t index, __attribute__((unused)) int worker) {
    Tally *tally = shared;
    lm_parallel_for(tally->context, INNER_JOBS, count_inner_run, tally->runs + INNER_JOBS * index);
}

TEST(parallel_for_nests) {
    limn_scene *scene = new_scene(4, NULL);
    Tally tally = {.context = limn_scene_context(scene)};
    lm_parallel_for(tally.context, MOST_JOBS / INNER_JOBS, start_inner_runs, &tally);
    for (int i = 0; i < MOST_JOBS; i++) assert_int_equal(tally.runs[i], 1);
    free_scene(scene);
}

static void work_and_destroy(void *context) {
    assert_each_index_runs_once(context);
    limn_destroy_context(context);
}

static void only_destroy(void *context) { limn_destroy_context(context); }

TEST(parallel_for_survives_a_fork) {
    skip_unless_forks_can_start_threads();
    limn_context *context = limn_scene_context(new_scene(4, NULL));
    assert_each_index_runs_once(context);
    run_in_child(work_and_destroy, context);
    run_in_child(only_destroy, context);
    work_and_destroy(context);
}

// A name without text makes a folder.
static void write_setting(const char *root, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    if (!text) {
        assert_int_equal(mkdir(path, 0700), 0);
        return;
    }
    FILE *file = fopen(path, "w");
    assert_that(file, "cannot write %s", path);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

TEST(the_tightest_cgroup_quota_counts) {
    static const struct {
        const char *name, *text;
        int cpus; // for the inner group, once this is written
    } steps[] = {
        {"outer", NULL, 0},
        {"outer/inner", NULL, 0},
        {"outer/inner/cpu.max", "max 100000\n", 0},
        {"cpu.cfs_period_us", "100000\n", 0},
        {"cpu.cfs_quota_us", "-1\n", 0},
        {"cpu.cfs_quota_us", "800000\n", 8},
        {"outer/inner/cpu.max", "400000 100000\n", 4},
        {"outer/cpu.max", "250000 100000\n", 3},
        {"outer/inner/cpu.max", "1000 100000\n", 1},
        {"outer/inner/cpu.max", "nonsense", 3},
    };
    char root[] = "cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (int i = 0; i < COUNT(steps); i++) {
        write_setting(root, steps[i].name, steps[i].text);
        assert_int_equal(lm_cgroup_cpus(root, "/outer/inner\n1:next:/line"), steps[i].cpus);
    }
    assert_int_equal(lm_cgroup_cpus(root, "/"), 8);
    assert_int_equal(lm_cgroup_cpus(root, "/absent/group"), 8);
    assert_int_equal(nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    assert_in_range(lm_usable_cpus(), 1, sysconf(_SC_NPROCESSORS_ONLN));
}

static void assert_moves(limn_transform transform, limn_vec3 from, limn_vec3 to) {
    limn_vec3 miss = minus(transformed(&transform, from), to);
    assert_near(sqrt(dot(miss, miss)), 0, 1e-12);
    assert_true(transform.m[15] == 1);
}

TEST(transforms_move_points_as_documented) {
    limn_vec3 point = {1, 2, 3};
    limn_transform shift = limn_translation((limn_vec3){10, 20, 30}), zeros = {{0}};
    limn_transform stretch = limn_scaling((limn_vec3){2, -3, 4});
    assert_moves(shift, point, (limn_vec3){11, 22, 33});
    assert_moves(stretch, point, (limn_vec3){2, -6, 12});
    assert_moves(limn_rotation((limn_vec3){0, 0, 5}, 90), point, (limn_vec3){-2, 1, 3});
    assert_moves(limn_rotation((limn_vec3){1, 1, 1}, 120), point, (limn_vec3){3, 1, 2});
    assert_moves(limn_rotation((limn_vec3){0, 0, 0}, 45), point, point);
    assert_moves(limn_compose(shift, stretch), point, (limn_vec3){12, 14, 42});
    assert_moves(limn_compose(stretch, shift), point, (limn_vec3){22, -66, 132});
    assert_moves(limn_compose(zeros, zeros), point, point);
}

TEST(srgb_decodes_to_linear_light) {
    for (int code = 0; code < 256; code++)
        assert_near(limn_linear_from_srgb((float)code / 255), linear_from_code(code), 2e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_pieces_are_aligned_and_apart),
        cmocka_unit_test(arena_chains_blocks_and_reuses_them_after_a_reset),
        cmocka_unit_test(arena_has_room_for_a_frame_that_takes_a_little_more),
        cmocka_unit_test(arena_works_in_a_small_address_space),
        cmocka_unit_test(heap_splits_and_merges),
        cmocka_unit_test(heap_blocks_never_overlap_and_all_return),
        cmocka_unit_test(parallel_for_runs_each_index_once),
        cmocka_unit_test(parallel_for_nests),
        cmocka_unit_test(parallel_for_survives_a_fork),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
        cmocka_unit_test(transforms_move_points_as_documented),
        cmocka_unit_test(srgb_decodes_to_linear_light),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
