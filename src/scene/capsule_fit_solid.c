// Fits capsules to a mesh without a skeleton, by splitting what it seems to fill when seen along
// its three principal axes.
#include "scene/clusters.h"

#include "scene/spatial_order.h"

enum { HULL_CELLS = 20, SOLID_POINTS = 640, HULL_TRIALS = 32 * SOLID_POINTS };

static const double exact_misfit = 0.03; // of the radius: such a mesh is a sphere or a capsule
static const double flat_share = 0.6;    // of a flat mesh's surface faces along its shortest axis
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

// Negative if it is too small to split.
static double cluster_error(const Cluster *cluster) {
    return cluster->count < 16 ? -1 : cluster->misfit * (double)cluster->count;
}

// Returns the share of the points that the capsules miss.
static double split_solid(Cloud *cloud, size_t budget) {
    lm_fit_cluster(cloud, 0);
    while (cloud->cluster_count < budget) {
        uint32_t worst = 0;
        for (uint32_t i = 1; i < cloud->cluster_count; i++)
            if (cluster_error(&cloud->clusters[i]) > cluster_error(&cloud->clusters[worst]))
                worst = i;
        if (cluster_error(&cloud->clusters[worst]) < 0) break;
        lm_split_cluster(cloud, worst);
        if (cloud->cluster_count % 3 == 0) regroup_points(cloud);
    }
    regroup_points(cloud);
    return (double)regroup_points(cloud) / (double)cloud->point_count;
}

static bool is_flat(Cloud *cloud) {
    size_t facing = 0;
    LM_EACH_POINT(point, cloud, 0)
    facing += fabs(vec3_dot(vec3_from_floats(point->normal), cloud->clusters->axes[2])) > 0.93;
    return (double)facing > flat_share * (double)cloud->point_count;
}

// Leaves the capsules in the cloud's clusters. Returns whether they suit the mesh.
static bool cluster_solid(SolidFit *work, bool is_forced, size_t budget) {
    Cloud *cloud = &work->cloud;
    double volume = lm_scatter_points(
        &(TriangleSource){work->mesh->desc.triangle_count, read_stretched, work}, cloud);
    if (!cloud->point_count) return false;
    lm_fit_cluster(cloud, 0);
    if (!is_forced && (volume <= 0 || is_flat(cloud))) return false;
    if (cloud->clusters->misfit <= exact_misfit * cloud->clusters->capsule.radius) return true;
    find_hull(cloud, &work->hull);
    if (volume < least_filled * fill_hull(&work->hull, cloud) && !is_forced) return false;
    return split_solid(cloud, budget) < most_missed || is_forced;
}

static uint32_t nearest_mesh_vertex(const Mesh *mesh, Vec3 point) {
    uint32_t nearest = 0;
    double least = DBL_MAX;
    for (uint32_t v = 0; v < mesh->desc.vertex_count; v++) {
        Vec3 offset = vec3_sub(vec3_from_floats(mesh->vertices[v].position), point);
        if (vec3_dot(offset, offset) < least) least = vec3_dot(offset, offset), nearest = v;
    }
    return nearest;
}

bool lm_fit_to_solid(limn_context *context, const Mesh *mesh, Vec3 stretch, bool is_forced,
                     CapsuleFit *fit) {
    SolidFit *work = lm_allocate(context, 1, sizeof *work);
    if (!work) return false;
    work->mesh = mesh;
    work->stretch = stretch;
    size_t count = cluster_solid(work, is_forced, fit->budget) ? work->cloud.cluster_count : 0;
    fit->count = 0;
    for (const Cluster *cluster = work->cloud.clusters; cluster < work->cloud.clusters + count;
         cluster++) {
        limn_capsule capsule = cluster->capsule;
        for (int end = 0; end < 2; end++) {
            capsule.ends[end] =
                vec3_mul(capsule.ends[end], (Vec3){1 / stretch.x, 1 / stretch.y, 1 / stretch.z});
            if (mesh->desc.target_count)
                capsule.bones[end] = nearest_mesh_vertex(mesh, capsule.ends[end]);
        }
        if (capsule.radius > 0) fit->capsules[fit->count++] = capsule;
    }
    lm_free(context, work);
    return true;
}
