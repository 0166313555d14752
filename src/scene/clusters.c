#include "scene/clusters.h"

// Zero for a triangle that is not finite.
static Vec3 area_vector(const CloudPoint *corners) {
    Vec3 area = vec3_cross(vec3_sub(corners[1].position, corners[0].position),
                           vec3_sub(corners[2].position, corners[0].position));
    return isfinite(vec3_dot(area, area)) ? vec3_scale(area, 0.5) : (Vec3){0};
}

static CloudPoint point_on_triangle(const CloudPoint *corners, Vec3 random) {
    double second = random.x, third = random.y;
    if (second + third > 1) second = 1 - second, third = 1 - third;
    double first = 1 - second - third;
    CloudPoint point = corners[first >= fmax(second, third) ? 0 : second >= third ? 1 : 2];
    point.position = vec3_add_scaled(
        vec3_add_scaled(vec3_scale(corners[0].position, first), corners[1].position, second),
        corners[2].position, third);
    point.cluster = 0;
    return point;
}

double lm_scatter_points(const TriangleSource *source, Cloud *cloud) {
    CloudPoint corners[3];
    double total = 0, passed = 0, volume = 0;
    Vec3 middle = {0}; // from which an open mesh's volume makes most sense
    for (size_t i = 0; i < source->count; i++) {
        source->read(source->user, i, corners);
        double area = vec3_length(area_vector(corners));
        total += area;
        if (area > 0)
            middle = vec3_add_scaled(
                middle,
                vec3_sub(point_on_triangle(corners, (Vec3){1.0 / 3, 1.0 / 3, 0}).position, middle),
                area / total);
    }
    cloud->point_count = 0;
    for (size_t i = 0; i < source->count && total > 0; i++) {
        source->read(source->user, i, corners);
        Vec3 area = area_vector(corners);
        if (vec3_length(area) == 0) continue;
        volume += vec3_dot(area, vec3_sub(corners[0].position, middle)) / 3;
        passed += vec3_length(area) / total * CLOUD_POINTS;
        Vec3 normal = vec3_normalize(area);
        while (cloud->point_count < CLOUD_POINTS) {
            Vec3 random = even_point(cloud->point_count);
            if ((double)cloud->point_count + random.z >= passed) break;
            CloudPoint *point = &cloud->points[cloud->point_count++];
            *point = point_on_triangle(corners, random);
            vec3_to_floats(normal, point->normal);
        }
    }
    cloud->cluster_count = cloud->point_count > 0;
    cloud->is_solid = false;
    return volume;
}

// The direction of most spread at right angles to `taken`, which may be zero.
static Vec3 principal_axis(const Vec3 covariance[3], Vec3 taken) {
    Vec3 axis = fabs(taken.y) < 0.5 ? (Vec3){0.48, 0.8, 0.36} : (Vec3){0.8, -0.36, 0.48};
    double damping = 1e-9 * (covariance[0].x + covariance[1].y + covariance[2].z) + DBL_MIN;
    for (int step = 0; step < 48; step++) {
        Vec3 spread = {vec3_dot(covariance[0], axis), vec3_dot(covariance[1], axis),
                       vec3_dot(covariance[2], axis)};
        axis = vec3_add_scaled(axis, spread, 1 / damping);
        axis = vec3_normalize(vec3_add_scaled(axis, taken, -vec3_dot(axis, taken)));
    }
    return axis;
}

static void find_cluster_axes(Cloud *cloud, uint32_t index) {
    Cluster *cluster = &cloud->clusters[index];
    *cluster = (Cluster){0};
    LM_EACH_POINT(point, cloud, index) {
        cluster->mean = vec3_add(cluster->mean, point->position);
        cluster->count++;
    }
    cluster->mean = vec3_scale(cluster->mean, 1 / (double)LM_MAX(cluster->count, 1));
    Vec3 covariance[3] = {0};
    LM_EACH_POINT(point, cloud, index) {
        Vec3 d = vec3_sub(point->position, cluster->mean);
        covariance[0] = vec3_add_scaled(covariance[0], d, d.x);
        covariance[1] = vec3_add_scaled(covariance[1], d, d.y);
        covariance[2] = vec3_add_scaled(covariance[2], d, d.z);
    }
    cluster->axes[0] = principal_axis(covariance, (Vec3){0});
    cluster->axes[1] = principal_axis(covariance, cluster->axes[0]);
    cluster->axes[2] = vec3_cross(cluster->axes[0], cluster->axes[1]);
}

// The capsule spans the points along their longest axis. Its radius and its ends depend on each
// other, and settle in a few steps.
void lm_fit_cluster(Cloud *cloud, uint32_t index) {
    find_cluster_axes(cloud, index);
    Cluster *cluster = &cloud->clusters[index];
    if (!cluster->count) return;
    double low = 0, high = 0, variance = 0;
    LM_EACH_POINT(point, cloud, index) {
        double along = vec3_dot(vec3_sub(point->position, cluster->mean), cluster->axes[0]);
        low = LM_MIN(low, along);
        high = LM_MAX(high, along);
        variance += along * along / (double)cluster->count;
    }
    // No capsule reaches further than a solid ball does, so what lies beyond is a spike or a stray.
    low = fmax(low, -sqrt(5 * variance));
    high = fmin(high, sqrt(5 * variance));
    limn_capsule *capsule = &cluster->capsule;
    double previous = -1;
    for (int step = 0; step < 10 && fabs(capsule->radius - previous) >
                                        (cloud->is_solid ? 0.2 : 0.003) * capsule->radius;
         step++) {
        previous = capsule->radius;
        double inset = fmin(capsule->radius, (high - low) / 2), sum = 0;
        capsule->ends[0] = vec3_add_scaled(cluster->mean, cluster->axes[0], low + inset);
        capsule->ends[1] = vec3_add_scaled(cluster->mean, cluster->axes[0], high - inset);
        LM_EACH_POINT(point, cloud, index) sum += distance_to_axis(capsule, point->position);
        // On average, a point within a capsule lies at 0.7 of its radius.
        capsule->radius = sum / (double)cluster->count / (cloud->is_solid ? 0.7 : 1);
    }
    LM_EACH_POINT(point, cloud, index) {
        double outside = distance_to_axis(capsule, point->position) - capsule->radius;
        if (outside > 0 || !cloud->is_solid) cluster->misfit += outside * outside;
    }
    cluster->misfit = sqrt(cluster->misfit / (double)cluster->count);
}

void lm_split_cluster(Cloud *cloud, uint32_t index) {
    const Cluster *cluster = &cloud->clusters[index];
    uint32_t other = (uint32_t)cloud->cluster_count++;
    LM_EACH_POINT(point, cloud, index)
    if (is_in_second_half(cluster, point)) point->cluster = other;
    lm_fit_cluster(cloud, index);
    lm_fit_cluster(cloud, other);
}
