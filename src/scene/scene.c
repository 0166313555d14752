// The scene, and the six calls that every kind of object has.
#include "scene/scene.h"

typedef struct KindTraits {
    const char *noun;
    size_t object_size, desc_size;
    limn_result (*adopt)(limn_scene *scene, Object *object);
    void (*release)(limn_scene *scene, Object *object);
    void (*tidy)(const limn_scene *scene, Object *object);
} KindTraits;

// clang-format off
static const KindTraits kind_traits[KIND_COUNT] = {
    {"texture",  sizeof(Texture),  sizeof(limn_texture_desc),  lm_adopt_texture,  lm_release_texture, NULL},
    {"material", sizeof(Material), sizeof(limn_material_desc), lm_adopt_material, NULL,               lm_tidy_material},
    {"mesh",     sizeof(Mesh),     sizeof(limn_mesh_desc),     lm_adopt_mesh,     lm_release_mesh,    lm_tidy_mesh},
    {"rig",      sizeof(Rig),      sizeof(limn_rig_desc),      lm_adopt_rig,      lm_release_rig,     NULL},
    {"clip",     sizeof(Clip),     sizeof(limn_clip_desc),     lm_adopt_clip,     lm_release_clip,    NULL},
    {"pose",     sizeof(Pose),     sizeof(limn_pose_desc),     lm_adopt_pose,     lm_release_pose,    NULL},
    {"instance", sizeof(Instance), sizeof(limn_instance_desc), lm_adopt_instance, lm_release_instance, lm_tidy_instance},
    {"light",    sizeof(Light),    sizeof(limn_light_desc),    lm_adopt_light,    NULL,               NULL},
    {"camera",   sizeof(Camera),   sizeof(limn_camera_desc),   lm_adopt_camera,   NULL,               NULL},
};
// clang-format on

// What goes when its rig or its pose does, and where it has that one's handle.
static const struct Dependency {
    Kind user, owner;
    size_t offset;
} dependencies[] = {
    {KIND_CLIP, KIND_RIG, offsetof(Clip, desc.rig)},
    {KIND_POSE, KIND_RIG, offsetof(Pose, desc.rig)},
    {KIND_INSTANCE, KIND_POSE, offsetof(Instance, desc.attachment.pose)},
    {KIND_LIGHT, KIND_POSE, offsetof(Light, desc.attachment.pose)},
    {KIND_CAMERA, KIND_POSE, offsetof(Camera, desc.attachment.pose)},
};

typedef union AnyObject {
    struct {
        Object object;
        const char *desc_name; // every description starts with its name
    };
    Texture texture;
    Material material;
    Mesh mesh;
    Rig rig;
    Clip clip;
    Pose pose;
    Instance instance;
    Light light;
    Camera camera;
} AnyObject;

limn_result lm_reject(limn_scene *scene, Kind kind, const Object *object, const char *problem) {
    return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "%s \"%s\": %s", kind_traits[kind].noun,
                   object->name, problem);
}

limn_result lm_check_reference(limn_scene *scene, Kind user_kind, const Object *user, Kind kind,
                               Handle handle) {
    if (!handle.generation || pool_lookup(&scene->pools[kind], handle)) return LIMN_OK;
    return lm_fail(scene->context, LIMN_ERROR_HANDLE,
                   "%s \"%s\": its %s was removed, or belongs to another scene",
                   kind_traits[user_kind].noun, user->name, kind_traits[kind].noun);
}

static limn_result fail_without_desc(const limn_scene *scene, Kind kind) {
    lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "the %s description is null",
            kind_traits[kind].noun);
    return LIMN_ERROR_ARGUMENT;
}

limn_result lm_resolve_handle(const limn_scene *scene, Kind kind, Handle handle, Object **object) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    *object = pool_lookup(&scene->pools[kind], handle);
    if (*object) return LIMN_OK;
    lm_fail(scene->context, LIMN_ERROR_HANDLE, "the %s %s", kind_traits[kind].noun,
            handle.generation ? "was removed, or belongs to another scene" : "handle is null");
    return LIMN_ERROR_HANDLE;
}

// An object that replaces `old` under the same name borrows that name, so that moving an instance
// or a light allocates nothing.
static limn_result make_object(limn_scene *scene, Kind kind, const void *desc, const Object *old,
                               AnyObject *made) {
    if (!desc) return fail_without_desc(scene, kind);
    memset(made, 0, sizeof *made);
    memcpy((char *)made + sizeof(Object), desc, kind_traits[kind].desc_size);
    const char *name = made->desc_name ? made->desc_name : "";
    bool borrowed = old && !strcmp(old->name, name);
    made->object.name =
        borrowed ? old->name : lm_duplicate(scene->context, name, strlen(name) + 1, 1);
    if (!made->object.name) return fail_out_of_memory(scene->context);
    made->desc_name = made->object.name;
    count_edit(scene, &made->object);
    limn_result result = kind_traits[kind].adopt(scene, &made->object);
    if (result != LIMN_OK && !borrowed) lm_free(scene->context, made->object.name);
    return result;
}

static void release_object(limn_scene *scene, Kind kind, Object *object) {
    if (kind_traits[kind].release) kind_traits[kind].release(scene, object);
    lm_free(scene->context, object->name);
}

static void count_mesh_user(limn_scene *scene, Kind kind, uint32_t slot, int change) {
    if (kind != KIND_INSTANCE) return;
    Mesh *mesh = scene_mesh(scene, ((Instance *)pool_at(&scene->pools[kind], slot))->desc.mesh);

    if (!mesh->object.user_count || slot < mesh->object.first_user) mesh->object.first_user = slot;
    mesh->object.user_count += (uint32_t)change;
}

static limn_result add_object(limn_scene *scene, Kind kind, const void *desc, void *handle_out) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    AnyObject made;
    LM_TRY(make_object(scene, kind, desc, NULL, &made));
    Handle handle = lm_pool_insert(scene->context, &scene->pools[kind], &made.object);
    if (!handle.generation) {
        release_object(scene, kind, &made.object);
        return fail_out_of_memory(scene->context);
    }
    count_mesh_user(scene, kind, handle.index, 1);
    if (handle_out) memcpy(handle_out, &handle, sizeof handle);
    return LIMN_OK;
}

// Calls `visit` for each object that depends on `owner`, until that returns false.
static bool visit_dependents(limn_scene *scene, Kind kind, const Object *owner,
                             bool (*visit)(limn_scene *scene, Kind kind, uint32_t index)) {
    for (const struct Dependency *d = dependencies; d < dependencies + LM_COUNT(dependencies); d++)
        for (uint32_t i = 0; d->owner == kind && i < scene->pools[d->user].slot_count; i++) {
            const char *user = pool_at(&scene->pools[d->user], i);
            Handle handle = {0};
            if (user) memcpy(&handle, user + d->offset, sizeof handle);
            if (handle.generation == owner->generation && !visit(scene, d->user, i)) return false;
        }
    return true;
}

static bool refuse_dependent(limn_scene *scene, Kind kind, uint32_t index) {
    (void)scene, (void)kind, (void)index;
    return false;
}

// Node indices stay valid because no rig changes under its users.
static const char *replacement_problem(limn_scene *scene, Kind kind, const Object *old,
                                       const void *desc) {
    if (kind == KIND_RIG && !visit_dependents(scene, kind, old, refuse_dependent))
        return "it cannot be set while it has clips or poses";
    if (kind == KIND_POSE && desc &&
        ((const Pose *)old)->desc.rig.generation != ((const limn_pose_desc *)desc)->rig.generation)
        return "its rig cannot be changed";
    return NULL;
}

// The new object is complete before the old one goes, since `desc` may point into the old one.
static limn_result set_object(limn_scene *scene, Kind kind, Handle handle, const void *desc) {
    Object *old;
    AnyObject made;
    LM_TRY(lm_resolve_handle(scene, kind, handle, &old));
    const char *problem = replacement_problem(scene, kind, old, desc);
    if (problem) return lm_reject(scene, kind, old, problem);
    LM_TRY(make_object(scene, kind, desc, old, &made));
    if (kind == KIND_INSTANCE) {
        made.instance.deformation = ((Instance *)old)->deformation;
        ((Instance *)old)->deformation = NULL;
    }
    if (old->name == made.object.name) old->name = NULL;
    count_mesh_user(scene, kind, handle.index, -1);
    release_object(scene, kind, old);
    made.object.generation = handle.generation;
    made.object.user_count = old->user_count;
    made.object.first_user = old->first_user;
    memcpy(old, &made, kind_traits[kind].object_size);
    count_mesh_user(scene, kind, handle.index, 1);
    return LIMN_OK;
}

static limn_result get_object(const limn_scene *scene, Kind kind, Handle handle, void *desc) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, kind, handle, &object));
    if (!desc) return fail_without_desc(scene, kind);
    if (kind_traits[kind].tidy) kind_traits[kind].tidy(scene, object);
    memcpy(desc, object + 1, kind_traits[kind].desc_size);
    return LIMN_OK;
}

static void discard_object(limn_scene *scene, Kind kind, uint32_t index) {
    count_mesh_user(scene, kind, index, -1);
    release_object(scene, kind, pool_at(&scene->pools[kind], index));
    lm_pool_free_slot(&scene->pools[kind], index);
}

static bool remove_with_dependents(limn_scene *scene, Kind kind, uint32_t index) {
    Object *object = pool_at(&scene->pools[kind], index);
    for (uint32_t slot = object->first_user; object->user_count; slot++) {
        const Instance *instance = pool_at(&scene->pools[KIND_INSTANCE], slot);
        if (instance && instance->desc.mesh.index == index)
            discard_object(scene, KIND_INSTANCE, slot);
    }
    visit_dependents(scene, kind, object, remove_with_dependents);
    count_edit(scene, object);
    discard_object(scene, kind, index);
    return true;
}

static limn_result remove_object(limn_scene *scene, Kind kind, Handle handle) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, kind, handle, &object));
    remove_with_dependents(scene, kind, handle.index);
    return LIMN_OK;
}

// C has no other way to give each kind its own handle and description types.
#define LM_DEFINE_OBJECT_CALLS(noun, kind)                                                         \
    limn_result limn_add_##noun(limn_scene *scene, const limn_##noun##_desc *desc,                 \
                                limn_##noun *noun) {                                               \
        return add_object(scene, kind, desc, noun);                                                \
    }                                                                                              \
    limn_result limn_set_##noun(limn_scene *scene, limn_##noun noun,                               \
                                const limn_##noun##_desc *desc) {                                  \
        return set_object(scene, kind, LM_HANDLE(noun), desc);                                     \
    }                                                                                              \
    limn_result limn_get_##noun(const limn_scene *scene, limn_##noun noun,                         \
                                limn_##noun##_desc *desc) {                                        \
        return get_object(scene, kind, LM_HANDLE(noun), desc);                                     \
    }                                                                                              \
    limn_result limn_remove_##noun(limn_scene *scene, limn_##noun noun) {                          \
        return remove_object(scene, kind, LM_HANDLE(noun));                                        \
    }                                                                                              \
    limn_##noun limn_find_##noun(const limn_scene *scene, const char *name) {                      \
        Handle found = scene ? lm_pool_find(&scene->pools[kind], name) : (Handle){0};              \
        return (limn_##noun){found.index, found.generation};                                       \
    }                                                                                              \
    limn_##noun limn_next_##noun(const limn_scene *scene, limn_##noun previous) {                  \
        Handle next =                                                                              \
            scene ? lm_pool_next(&scene->pools[kind], LM_HANDLE(previous)) : (Handle){0};          \
        return (limn_##noun){next.index, next.generation};                                         \
    }

LM_DEFINE_OBJECT_CALLS(texture, KIND_TEXTURE)
LM_DEFINE_OBJECT_CALLS(material, KIND_MATERIAL)
LM_DEFINE_OBJECT_CALLS(mesh, KIND_MESH)
LM_DEFINE_OBJECT_CALLS(rig, KIND_RIG)
LM_DEFINE_OBJECT_CALLS(clip, KIND_CLIP)
LM_DEFINE_OBJECT_CALLS(pose, KIND_POSE)
LM_DEFINE_OBJECT_CALLS(instance, KIND_INSTANCE)
LM_DEFINE_OBJECT_CALLS(light, KIND_LIGHT)
LM_DEFINE_OBJECT_CALLS(camera, KIND_CAMERA)

limn_result limn_create_scene(limn_context *context, limn_scene **scene) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!scene)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "the pointer to receive the scene is null");
    *scene = lm_allocate(context, 1, sizeof **scene);
    if (!*scene) return fail_out_of_memory(context);
    **scene = (limn_scene){.context = context, .next = context->scenes};
    for (int kind = 0; kind < KIND_COUNT; kind++)
        (*scene)->pools[kind].slot_size = kind_traits[kind].object_size;
    context->scenes = *scene;
    return LIMN_OK;
}

void limn_destroy_scene(limn_scene *scene) {
    if (!scene) return;
    for (Kind kind = KIND_COUNT; kind-- > 0;) { // instances before their meshes
        Pool *pool = &scene->pools[kind];
        for (uint32_t i = 0; i < pool->slot_count; i++)
            if (pool_at(pool, i)) discard_object(scene, kind, i);
        lm_free(scene->context, pool->slots);
    }
    for (int i = 0; i < CACHE_COUNT; i++)
        if (scene->caches[i]) scene->caches[i]->destroy(scene->context, scene->caches[i]);
    lm_free(scene->context, scene->environment.image.pixels);
    limn_scene **link = &scene->context->scenes;
    while (*link != scene) link = &(*link)->next;
    *link = scene->next;
    lm_free(scene->context, scene);
}

void *lm_scene_cache(limn_scene *scene, int slot, size_t size,
                     void (*destroy)(limn_context *context, SceneCache *cache)) {
    SceneCache **cache = &scene->caches[slot];
    if (!*cache) *cache = lm_allocate_zeroed(scene->context, 1, size);
    if (*cache) (*cache)->destroy = destroy;
    return *cache;
}

limn_context *limn_scene_context(const limn_scene *scene) { return scene ? scene->context : NULL; }

limn_result limn_set_up_axis(limn_scene *scene, limn_axis up) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if ((unsigned)up > LIMN_AXIS_NEGATIVE_X)
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "unknown up axis %d", (int)up);
    scene->up = up;
    return LIMN_OK;
}

limn_axis limn_get_up_axis(const limn_scene *scene) {
    return scene ? scene->up : LIMN_AXIS_POSITIVE_Y;
}

SceneAxes lm_scene_axes(const limn_scene *scene) {
    static const Vec3 ups[] = {{0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {-1, 0, 0}};
    static const Vec3 fronts[] = {{0, 0, 1}, {0, 0, -1}, {0, -1, 0},
                                  {0, 1, 0}, {0, 0, 1},  {0, 0, 1}};
    Vec3 up = ups[scene->up], front = fronts[scene->up];
    return (SceneAxes){vec3_cross(up, front), up, front};
}
