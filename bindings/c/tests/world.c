// Emitters, listeners, meshes and rays.

#include "support.h"

// Full occlusion takes 20 dB, and filters nothing.
static const char WORLD[] = MONO "doppler = 0\n"
                                 "[world]\n"
                                 "occlusion_db = -20\n"
                                 "occlusion_hz = 1e6\n"
                                 "occlusion_ms = 10\n"
                                 "[[material]]\n"
                                 "name = 'felt'\n"
                                 "transmission_db = [-20, -20, -20]\n";

static TgPose pose_at(float z) {
    return (TgPose){.size = sizeof(TgPose), .flags = TG_POSE_TELEPORT, .at = {0, 0, z}};
}

// A tone that is 4 m ahead, and so has a quarter of its amplitude.
static TgEmitter play_ahead(TgEngine engine) {
    TgPose pose = pose_at(-4);
    TgPlayOptions options = {.size = sizeof options};
    OK(tg_emitter_add(engine, &pose, &options.emitter));
    OK(tg_play(engine, "tone", &options, NULL));
    NEAR(amplitude(engine), 0.25, 0.001);
    return options.emitter;
}

static void a_sound_falls_off_with_its_distance(void) {
    TgEngine engine = engine_of(new_loader(), WORLD);
    TgEmitter emitter = play_ahead(engine);
    TgPose pose = pose_at(-10);
    OK(tg_emitter_move(engine, emitter, &pose));
    NEAR(amplitude(engine), 0.1, 0.001);
    pose = pose_at(-8);
    OK(tg_listener_move(engine, NULL, &pose));
    NEAR(amplitude(engine), 0.5, 0.001);
    OK(tg_emitter_remove(engine, emitter));
    CHECK(amplitude(engine) == 0);
    OK(tg_engine_free(engine));
}

static void a_mesh_takes_its_materials_share(void) {
    TgEngine engine = engine_of(new_loader(), WORLD);
    play_ahead(engine);
    const TgVector corners[] = {{-200, -200, -2}, {200, -200, -2}, {0, 300, -2}};
    const uint32_t indices[] = {0, 1, 2};
    TgMesh mesh = {.size = sizeof mesh, .name = "door", .material = "felt", .vertices = corners, .indices = indices};
    mesh.triangle_count = 1;
    mesh.vertex_count = 2;
    FAILS(tg_mesh_add(engine, &mesh), INVALID, "vertex");
    mesh.vertex_count = 3;
    OK(tg_mesh_add(engine, &mesh));
    NEAR(amplitude(engine), 0.025, 0.001);

    OK(tg_set_openness(engine, "door", 1));
    NEAR(amplitude(engine), 0.25, 0.001);
    OK(tg_set_openness(engine, "door", 0));
    TgPose behind_the_sound = pose_at(-10);
    OK(tg_mesh_move(engine, "door", &behind_the_sound));
    NEAR(amplitude(engine), 0.25, 0.001);
    OK(tg_mesh_remove(engine, "door"));
    FAILS(tg_mesh_remove(engine, "door"), UNKNOWN_NAME, "door");
    OK(tg_engine_free(engine));
}

static int32_t meet_the_plane(void *user, TgVector from, TgVector to, TgVector *point, TgVector *normal) {
    float z = *(float *)user;
    float share = (z - from.z) / (to.z - from.z);
    *point = (TgVector){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y), z};
    *normal = (TgVector){0, 0, 1};
    return share > 0 && share < 1;
}

static void the_programs_own_rays_or_word_occlude_a_sound(void) {
    TgEngine engine = engine_of(new_loader(), WORLD);
    TgEmitter emitter = play_ahead(engine);
    OK(tg_emitter_occlude(engine, emitter, 1));
    NEAR(amplitude(engine), 0.025, 0.001);
    OK(tg_emitter_occlude(engine, emitter, -1));
    NEAR(amplitude(engine), 0.25, 0.001);
    float wall_z = -2;
    OK(tg_cast_rays(engine, &(TgRayCaster){sizeof(TgRayCaster), &wall_z, meet_the_plane}));
    NEAR(amplitude(engine), 0.025, 0.001);
    OK(tg_engine_free(engine));
}

void test_world(void) {
    a_sound_falls_off_with_its_distance();
    a_mesh_takes_its_materials_share();
    the_programs_own_rays_or_word_occlude_a_sound();
}
