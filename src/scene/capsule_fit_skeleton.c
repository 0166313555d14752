// Fits capsules to a skinned character. The nodes at which its skeleton branches make the trunk,
// and each chain that leaves those is a limb. The longest pieces are then split at their joints.
#include "scene/clusters.h"

#include "scene/deform.h"
#include "scene/pose.h"

static const double least_limb = 0.025; // of the skin; fingers, toes and ears are less

typedef struct NodeFacts {
    uint32_t weight;   // the points that it and its descendants carry
    uint32_t branches; // children that weigh enough to be limbs
    bool is_trunk;
    uint32_t cluster, votes;
    double distance; // from the root, along the bones
} NodeFacts;

typedef struct SkeletonFit {
    const Rig *rig;
    const Mesh *const *meshes;
    limn_transform *rests; // from each node's space to the rig's
    NodeFacts *nodes;

    uint32_t limbs[LIMN_MAX_CAPSULE_BUDGET]; // that each cluster was split from
    Cloud cloud;
} SkeletonFit;

// Each vertex moves rigidly with its strongest bone, into the rig's space at rest.
static void read_at_rest(const void *user, size_t triangle, CloudPoint corners[3]) {
    const SkeletonFit *fit = user;
    const Mesh *const *mesh = fit->meshes;
    for (; triangle >= (*mesh)->desc.triangle_count; mesh++)
        triangle -= (*mesh)->desc.triangle_count;
    const limn_mesh_desc *desc = &(*mesh)->desc;
    for (size_t k = 0; k < 3; k++) {
        size_t vertex = desc->indices[3 * triangle + k], strongest = VERTEX_BONES * vertex;
        for (size_t i = strongest + 1; i < VERTEX_BONES * (vertex + 1); i++)
            if (desc->bone_weights[i] > desc->bone_weights[strongest]) strongest = i;
        const limn_bone *bone = &desc->bones[desc->bone_indices[strongest]];
        Vec3 in_node = transform_point(&bone->inverse_bind,
                                       vec3_from_floats((*mesh)->vertices[vertex].position));
        corners[k] =
            bone->node < fit->rig->desc.node_count
                ? (CloudPoint){.position = transform_point(&fit->rests[bone->node], in_node),
                               .node = bone->node}
                : (CloudPoint){.position.x = NAN};
    }
}

static bool could_be_limb(const SkeletonFit *fit, uint32_t node) {
    return fit->nodes[node].weight >= least_limb * (double)fit->cloud.point_count;
}

static double distance_to_node(const SkeletonFit *fit, uint32_t node, Vec3 point) {
    return vec3_length(vec3_sub(point, transform_column(&fit->rests[node], 3)));
}

// The trunk is the first cluster. There are at most 1 / least_limb others.
static void find_limbs(SkeletonFit *fit) {
    const Rig *rig = fit->rig;
    Cloud *cloud = &fit->cloud;
    NodeFacts *nodes = fit->nodes;
    LM_EACH_POINT(point, cloud, 0) nodes[point->node].weight++;
    for (size_t i = rig->desc.node_count; i-- > 0;) {
        uint32_t node = rig->order[i];
        int32_t parent = rig->desc.nodes[node].parent;
        if (parent < 0) continue;
        nodes[parent].weight += nodes[node].weight;
        nodes[parent].branches += could_be_limb(fit, node);
        nodes[parent].is_trunk |= nodes[node].is_trunk || nodes[parent].branches > 1;
    }
    for (size_t i = 0; i < rig->desc.node_count; i++) {
        uint32_t node = rig->order[i];
        int32_t parent = rig->desc.nodes[node].parent;
        if (parent >= 0)
            nodes[node].distance =
                nodes[parent].distance +
                distance_to_node(fit, (uint32_t)parent, transform_column(&fit->rests[node], 3));
        bool starts_limb = !nodes[node].is_trunk && could_be_limb(fit, node) &&
                           (parent < 0 || nodes[parent].is_trunk);
        nodes[node].cluster = starts_limb  ? (uint32_t)cloud->cluster_count++
                              : parent < 0 ? 0
                                           : nodes[parent].cluster;
    }
    for (size_t i = 0; i < cloud->point_count; i++)
        cloud->points[i].cluster = nodes[cloud->points[i].node].cluster;
    for (uint32_t i = 0; i < cloud->cluster_count; i++) lm_fit_cluster(cloud, i);
}

// Merges the smallest clusters into their nearest, until they are few enough and none is tiny.
static void merge_small_clusters(Cloud *cloud, size_t budget) {
    const Cluster *clusters = cloud->clusters;
    while (cloud->cluster_count > 1) {
        uint32_t last = (uint32_t)cloud->cluster_count - 1, smallest = 0, nearest = 0;
        for (uint32_t i = 1; i <= last; i++)
            if (clusters[i].count < clusters[smallest].count) smallest = i;
        if (cloud->cluster_count <= budget && clusters[smallest].count >= CLOUD_POINTS / 100)
            return;
        double least = DBL_MAX;
        for (uint32_t i = 0; i <= last; i++) {
            double distance = distance_to_axis(&clusters[i].capsule, clusters[smallest].mean) -
                              clusters[i].capsule.radius;
            if (i != smallest && distance < least) least = distance, nearest = i;
        }
        LM_EACH_POINT(point, cloud, smallest) point->cluster = nearest;
        lm_fit_cluster(cloud, nearest);
        LM_EACH_POINT(point, cloud, last) point->cluster = smallest;
        cloud->clusters[smallest] = clusters[last];
        cloud->cluster_count--;
    }
}

static double capsule_length(const limn_capsule *capsule) {
    return vec3_length(vec3_sub(capsule->ends[1], capsule->ends[0]));
}

// What is slender strays furthest from its capsule when it bends. Every slender limb gets its elbow
// or its knee before anything else is split.
static double urge_to_split(const SkeletonFit *fit, uint32_t index) {
    const Cluster *cluster = &fit->cloud.clusters[index];
    double length = capsule_length(&cluster->capsule), width = 2 * cluster->capsule.radius;
    size_t pieces = 0;
    for (size_t i = 0; i < fit->cloud.cluster_count; i++)
        pieces += fit->limbs[i] == fit->limbs[index];
    double urge = (length + cluster->misfit) * length / (length + width + DBL_MIN);
    return cluster->count < 32                   ? 0
           : pieces == 1 && length > 1.5 * width ? 1000 * length * length / width
                                                 : urge;
}

// At the joint that is nearest to its middle along the bones, which holds however it is bent. Where
// no joint is near that, straight across.
static void split_at_joint(SkeletonFit *fit, uint32_t index) {
    Cloud *cloud = &fit->cloud;
    double first = DBL_MAX, last = 0, cut = DBL_MAX;
    LM_EACH_POINT(point, cloud, index) {
        double along =
            fit->nodes[point->node].distance + distance_to_node(fit, point->node, point->position);
        first = fmin(first, along);
        last = fmax(last, along);
    }
    double middle = 0.55 * first + 0.45 * last; // since a hand or a foot draws out the second half
    LM_EACH_POINT(point, cloud, index)
    if (fabs(fit->nodes[point->node].distance - middle) < fabs(cut - middle))
        cut = fit->nodes[point->node].distance;
    size_t beyond = 0, count = cloud->clusters[index].count;
    LM_EACH_POINT(point, cloud, index) beyond += fit->nodes[point->node].distance >= cut;
    if (8 * LM_MIN(beyond, count - beyond) < count) {
        lm_split_cluster(cloud, index);
        return;
    }
    uint32_t other = (uint32_t)cloud->cluster_count++;
    LM_EACH_POINT(point, cloud, index)
    if (fit->nodes[point->node].distance >= cut) point->cluster = other;
    lm_fit_cluster(cloud, index);
    lm_fit_cluster(cloud, other);
}

static void split_long_clusters(SkeletonFit *fit, size_t budget) {
    Cloud *cloud = &fit->cloud;
    for (uint32_t i = 0; i < cloud->cluster_count; i++) fit->limbs[i] = i;
    while (cloud->cluster_count < budget) {
        uint32_t longest = 0;
        for (uint32_t i = 1; i < cloud->cluster_count; i++)
            if (urge_to_split(fit, i) > urge_to_split(fit, longest)) longest = i;
        if (urge_to_split(fit, longest) == 0) return;
        fit->limbs[cloud->cluster_count] = fit->limbs[longest];
        split_at_joint(fit, longest);
    }
}

// Each end follows the node that carries most of its half.
static void choose_nodes(SkeletonFit *fit, uint32_t index) {
    Cloud *cloud = &fit->cloud;
    Cluster *cluster = &cloud->clusters[index];
    for (int end = 0; end < 2; end++) {
        uint32_t most = 0;
        LM_EACH_POINT(point, cloud, index) fit->nodes[point->node].votes = 0;
        LM_EACH_POINT(point, cloud, index) {
            uint32_t votes = fit->nodes[point->node].votes +=
                is_in_second_half(cluster, point) == end;
            if (votes <= most) continue;
            most = votes;
            cluster->capsule.bones[end] = point->node;
        }
    }
}

// Two pieces of a limb share the end at which they meet, so that no pose opens a gap.
static void weld_capsules(limn_capsule *a, limn_capsule *b) {
    double least = 2 * (a->radius + b->radius);
    int pair = -1;
    for (int i = 0; i < 4; i++) {
        double distance = vec3_length(vec3_sub(a->ends[i % 2], b->ends[i / 2]));
        if (distance < least) least = distance, pair = i;
    }
    if (pair < 0 || capsule_length(a) < a->radius || capsule_length(b) < b->radius) return;
    a->ends[pair % 2] = b->ends[pair / 2] =
        vec3_scale(vec3_add(a->ends[pair % 2], b->ends[pair / 2]), 0.5);
    b->bones[pair / 2] = a->bones[pair % 2];
}

// Returns false if a node is scaled flat at rest.
static bool hang_from_nodes(const limn_transform *rests, limn_capsule *capsule) {
    for (int end = 0; end < 2; end++) {
        const limn_transform *rest = &rests[capsule->bones[end]];
        Cofactors inverse = cofactors_of_transform(rest);
        if (inverse.is_singular) return false;
        Vec3 offset = vec3_scale(vec3_sub(capsule->ends[end], transform_column(rest, 3)),
                                 1 / inverse.determinant);
        capsule->ends[end] =
            (Vec3){vec3_dot(inverse.columns[0], offset), vec3_dot(inverse.columns[1], offset),
                   vec3_dot(inverse.columns[2], offset)};
    }
    capsule->radius /= mean_scale(&rests[capsule->bones[0]]);
    return capsule->radius > 0;
}

static void fit_skeleton(SkeletonFit *work, size_t triangle_count, CapsuleFit *fit) {
    Cloud *cloud = &work->cloud;
    lm_place_nodes(work->rig, NULL, work->rests);
    lm_scatter_points(&(TriangleSource){triangle_count, read_at_rest, work}, cloud);
    if (cloud->point_count) {
        find_limbs(work);
        merge_small_clusters(cloud, fit->budget);
        split_long_clusters(work, fit->budget);
    }
    for (uint32_t i = 0; i < cloud->cluster_count; i++) {
        choose_nodes(work, i);
        for (uint32_t j = 0; j < i; j++)
            if (work->limbs[i] == work->limbs[j])
                weld_capsules(&cloud->clusters[j].capsule, &cloud->clusters[i].capsule);
    }
    fit->count = 0;
    for (size_t i = 0; i < cloud->cluster_count; i++) {
        fit->capsules[fit->count] = cloud->clusters[i].capsule;
        fit->count += hang_from_nodes(work->rests, &fit->capsules[fit->count]);
    }
}

bool lm_fit_to_skeleton(limn_context *context, const Rig *rig, const Mesh *const *meshes,
                        size_t mesh_count, CapsuleFit *fit) {
    size_t node_count = rig->desc.node_count, triangle_count = 0;
    for (size_t i = 0; i < mesh_count; i++) triangle_count += meshes[i]->desc.triangle_count;
    SkeletonFit *work = lm_allocate_zeroed(
        context, 1, sizeof *work + node_count * (sizeof *work->rests + sizeof *work->nodes));
    if (!work) return false;
    work->rig = rig;
    work->meshes = meshes;
    work->rests = (limn_transform *)(work + 1);

    work->nodes = (NodeFacts *)(work->rests + node_count);
    fit_skeleton(work, triangle_count, fit);
    lm_free(context, work);
    return true;
}
