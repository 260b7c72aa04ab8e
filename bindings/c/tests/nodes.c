// Nodes that are written in C.

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support.h"

static atomic_int states;
static atomic_int releases;

typedef struct {
    double turn;
    double step;
} Phase;

static void *create_phase(void *user, uint32_t sample_rate, uint32_t channels) {
    CHECK(channels == 1);
    Phase *phase = malloc(sizeof *phase);
    *phase = (Phase){.step = *(double *)user / sample_rate};
    states++;
    return phase;
}

static void hum(void *state, float *samples, uint32_t channels, const TgRamp *params) {
    (void)channels;
    (void)params;
    Phase *phase = state;
    for (int frame = 0; frame < TG_BLOCK_FRAMES; frame++) {
        samples[frame] = (float)(0.5 * sin(2 * acos(-1) * phase->turn));
        phase->turn += phase->step;
    }
}

static void reset_phase(void *state) {
    ((Phase *)state)->turn = 0;
}

static void destroy_phase(void *state) {
    free(state);
    states--;
}

static void count_release(void *user) {
    (void)user;
    releases++;
}

static void scale(void *state, float *samples, uint32_t channels, const TgRamp *params) {
    (void)state;
    for (uint32_t index = 0; index < channels * TG_BLOCK_FRAMES; index++) {
        samples[index] *= params[0].end;
    }
}

static void a_source_is_a_voice_and_is_freed_with_its_engine(void) {
    double frequency_hz = 500;
    TgNodeKind kind = {.size = sizeof kind,
                       .flags = TG_NODE_SOURCE,
                       .kind = "hum",
                       .user = &frequency_hz,
                       .create = create_phase,
                       .process = hum,
                       .reset = reset_phase,
                       .destroy = destroy_phase,
                       .release = count_release};
    TgLoader loader = new_loader();
    OK(tg_loader_register(loader, &kind));
    TgEngine engine = engine_of(loader, MONO "[[sound]]\nname = 'own'\nsource = { kind = 'hum' }\n");
    OK(tg_play(engine, "own", NULL, NULL));
    NEAR(amplitude(engine), 0.5, 0.001);
    CHECK(states > 0 && releases == 0);
    OK(tg_engine_free(engine));
    CHECK(states == 0 && releases == 1);
}

static void an_effects_parameter_is_set_by_its_file_and_by_a_call(void) {
    TgParam factor = {.name = "factor", .value = 3, .min = 0, .max = 1};
    TgNodeKind kind = {.size = sizeof kind, .kind = "scale", .params = &factor, .param_count = 1, .process = scale};
    TgLoader loader = new_loader();
    FAILS(tg_loader_register(loader, &kind), INVALID, "`factor`");
    factor.value = 1;
    OK(tg_loader_register(loader, &kind));
    TgEngine engine = engine_of(loader, MONO "[[bus]]\nname = 'sfx'\neffects = [{ kind = 'scale', factor = 0.5 }]\n");
    OK(tg_play(engine, "tone", NULL, NULL));
    NEAR(amplitude(engine), 0.5, 0.001);
    OK(tg_node_set(engine, "bus/sfx/effect/scale", "factor", 0.25F, 0));
    NEAR(amplitude(engine), 0.25, 0.001);
    FAILS(tg_node_set(engine, "bus/sfx/effect/scale", "factor", 2, 0), INVALID, "factor");
    OK(tg_engine_free(engine));
}

void test_nodes(void) {
    a_source_is_a_voice_and_is_freed_with_its_engine();
    an_effects_parameter_is_set_by_its_file_and_by_a_call();
}
