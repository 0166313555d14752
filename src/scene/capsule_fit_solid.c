// Fits capsules to a mesh without a skeleton, by splitting what it seems to fill when seen along
// its three principal axes.
#include "scene/clusters.h"

#include "scene/spatial_order.h"

enum { HULL_CELLS = 20, SOLID_POINTS = 1024, HULL_TRIALS = 32 * SOLID_POINTS };

static const double exact_misfit = 0.03; // of the radius: such a mesh is a sphere or a capsule
static const double flat_ratio = 0.15;   // of its thickness to its width
static const double least_filled = 0.25; // of its hull
static const double most_missed = 0.35;  // of its hull, by the capsules

// The surface's range along each axis, for each cell of a grid across that axis. Coordinates run
// from 0 to 1 through the box.
typedef struct Hull {
    Vec3 corner, sides[3];
    float ranges[3][HULL_CELLS * HULL_CELLS][2];
} Hull;

typedef struct SolidFit {
    const Mesh *mesh;
    Vec3 stretch;
    Cloud cloud;
    Hull hull;
} SolidFit;

static void read_stretched(const void *user, size_t triangle, CloudPoint corners[3]) {
    const SolidFit *fit = user;
    for (int k = 0; k < 3; k++)
        corners[k] = (CloudPoint){
            .position = vec3_mul(
                vec3_from_floats(corner_position(fit->mesh, (uint32_t)triangle, k)), fit->stretch)};
}

static float *hull_range(Hull *hull, int axis, const double *place) {
    int column = (int)(place[(axis + 1) % 3] * HULL_CELLS),
        row = (int)(place[(axis + 2) % 3] * HULL_CELLS);
    return hull->ranges[axis][LM_CLAMP(row, 0, HULL_CELLS - 1) * HULL_CELLS +
                              LM_CLAMP(column, 0, HULL_CELLS - 1)];
}

static void find_hull(Cloud *cloud, Hull *hull) {
    const Cluster *whole = cloud->clusters;
    double low[3] = {0}, size[3];
    hull->corner = whole->mean;
    for (int axis = 0; axis < 3; axis++) {
        double high = 0;
        LM_EACH_POINT(point, cloud, 0) {
            double along = vec3_dot(vec3_sub(point->position, whole->mean), whole->axes[axis]);
            low[axis] = LM_MIN(low[axis], along);
            high = LM_MAX(high, along);
        }
        size[axis] = high - low[axis] + DBL_MIN;
        hull->corner = vec3_add_scaled(hull->corner, whole->axes[axis], low[axis]);
        hull->sides[axis] = vec3_scale(whole->axes[axis], size[axis]);
        for (size_t i = 0; i < LM_COUNT(hull->ranges[axis]); i++)
            memcpy(hull->ranges[axis][i], (float[]){1, 0}, sizeof(float[2]));
    }
    LM_EACH_POINT(point, cloud, 0) {
        double place[3];
        for (int axis = 0; axis < 3; axis++)
            place[axis] =
                (vec3_dot(vec3_sub(point->position, whole->mean), whole->axes[axis]) - low[axis]) /
                size[axis];
        for (int axis = 0; axis < 3; axis++) {
            float *range = hull_range(hull, axis, place);
            range[0] = LM_MIN(range[0], (float)place[axis]);
            range[1] = LM_MAX(range[1], (float)place[axis]);
        }
    }
}

// Replaces the cloud's points with some within the hull, unless that is too thin. Returns its
// volume.
static double fill_hull(Hull *hull, Cloud *cloud) {
    size_t count = 0, trials = 0;
    for (; count < SOLID_POINTS && trials < HULL_TRIALS; trials++) {
        Vec3 random = even_point(trials), position = hull->corner;
        double place[3] = {random.x, random.y, random.z};
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++) {
            const float *range = hull_range(hull, axis, place);
            is_inside &= range[0] <= place[axis] && place[axis] <= range[1];
            position = vec3_add_scaled(position, hull->sides[axis], place[axis]);
        }
        if (is_inside) cloud->points[count++].position = position;
    }
    cloud->is_solid = count >= SOLID_POINTS / 8;
    if (cloud->is_solid) cloud->point_count = count;
    return fabs(cofactors_of(hull->sides).determinant) * (double)count / (double)trials;
}

// Gives each point to the capsule that it is deepest in or nearest to. Returns how many lie well
// outside of all.
static size_t regroup_points(Cloud *cloud) {
    size_t missed = 0;
    for (CloudPoint *point = cloud->points; point < cloud->points + cloud->point_count; point++) {
        double least = DBL_MAX;
        for (uint32_t i = 0; i < cloud->cluster_count; i++) {
            const limn_capsule *capsule = &cloud->clusters[i].capsule;
            double outside = cloud->clusters[i].count
                                 ? distance_to_axis(capsule, point->position) - capsule->radius
                                 : DBL_MAX;
            if (outside < least) least = outside, point->cluster = i;
        }
        missed += least > 0.1 * cloud->clusters[point->cluster].capsule.radius;
    }
    for (uint32_t i = 0; i < cloud->cluster_count; i++) lm_fit_cluster(cloud, i);
    return missed;
}

static double cluster_error(const Cluster *cluster) {
    return cluster->misfit * (double)cluster->count;
}

// Returns the share of the points that the capsules miss.
static double split_solid(Cloud *cloud, size_t budget) {
    lm_fit_cluster(cloud, 0);
    while (cloud->cluster_count < budget) {
        uint32_t worst = 0;
        for (uint32_t i = 1; i < cloud->cluster_count; i++)
            if (cluster_error(&cloud->clusters[i]) > cluster_error(&cloud->clusters[worst]))
                worst = i;
        if (cloud->clusters[worst].count < 16) break;
        lm_split_cluster(cloud, worst);
        regroup_points(cloud);
    }
    regroup_points(cloud);
    return (double)regroup_points(cloud) / (double)cloud->point_count;
}

static CapsuleFit *fit_solid(limn_context *context, SolidFit *work, size_t budget) {
    Cloud *cloud = &work->cloud;
    double volume = lm_scatter_points(
        &(TriangleSource){work->mesh->desc.triangle_count, read_stretched, work}, cloud);
    bool is_flat = true, is_compact = false;
    if (cloud->point_count) {
        lm_fit_cluster(cloud, 0);
        find_hull(cloud, &work->hull);
        is_flat = vec3_length(work->hull.sides[2]) <= flat_ratio * vec3_length(work->hull.sides[1]);
        is_compact = !is_flat && volume > 0;
    }
    if (cloud->point_count &&
        cloud->clusters->misfit > exact_misfit * cloud->clusters->capsule.radius) {
        is_compact &= volume > least_filled * fill_hull(&work->hull, cloud);
        is_compact &= split_solid(cloud, budget) < most_missed;
    }

    CapsuleFit *fit = lm_new_fit(context, cloud);
    if (!fit) return NULL;
    fit->is_flat = is_flat;
    fit->is_compact = is_compact;
    Vec3 shrink = {1 / work->stretch.x, 1 / work->stretch.y, 1 / work->stretch.z};
    for (const Cluster *cluster = cloud->clusters; cluster < cloud->clusters + cloud->cluster_count;
         cluster++)
        if (cluster->capsule.radius > 0)
            fit->capsules[fit->count++] =
                (limn_capsule){.ends = {vec3_mul(cluster->capsule.ends[0], shrink),
                                        vec3_mul(cluster->capsule.ends[1], shrink)},
                               .radius = cluster->capsule.radius};
    return fit;
}

CapsuleFit *lm_fit_to_solid(limn_context *context, const Mesh *mesh, Vec3 stretch, size_t budget) {
    SolidFit *work = lm_allocate(context, 1, sizeof *work);
    if (!work) return NULL;
    work->mesh = mesh;
    work->stretch = stretch;
    CapsuleFit *fit = fit_solid(context, work, budget);
    lm_free(context, work);
    return fit;
}
