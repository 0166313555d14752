// A skinned and morphed ball on a chain of nodes, with a plain evaluation of its pose.
#pragma once

#include "look/look.h"

enum { PUPPET_NODES = 5, PUPPET_TARGETS = 2 };

typedef struct Puppet {
    Shape shape;
    float (*shifts[PUPPET_TARGETS])[3], (*weights)[4];
    uint16_t (*bones)[4];
    limn_rig rig;
    limn_mesh mesh;
} Puppet;

// A chain in which node i is the child of node i + 1, a step along y from it. Node 0 has weights.
limn_rig add_chain(limn_scene *scene, int count);
limn_pose add_pose(limn_scene *scene, limn_rig rig, limn_transform transform);

Puppet add_puppet(limn_scene *scene, Random *random, limn_material_desc material);
void free_puppet(Puppet *puppet);
limn_instance show_puppet(limn_scene *scene, const Puppet *puppet, limn_pose pose);
// Far from the pose in which it was bound.
void contort(limn_scene *scene, Random *random, limn_pose pose);
// Its triangles as the pose shows them in the scene, with flat normals.
Shape posed_puppet(limn_scene *scene, const Puppet *puppet, limn_pose pose);

limn_mesh add_shape(limn_scene *scene, limn_shape shape, limn_material_desc material);
// A cube stretched to `size`.
limn_instance add_box(limn_scene *scene, limn_vec3 center, limn_vec3 size, limn_casting casting);
