// Bad handles, pointers, structs and values.

#include <math.h>
#include <string.h>

#include "support.h"

static void a_null_or_freed_handle_is_an_error(void) {
    FAILS(tg_play((TgEngine){0}, "tone", NULL, NULL), NULL, "`engine` is null");
    TgEngine engine = engine_of(new_loader(), MONO);
    FAILS(tg_voice_stop(engine, (TgVoice){0}, 0), NULL, "`voice` is null");
    FAILS(tg_emitter_remove(engine, (TgEmitter){0}), NULL, "`emitter` is null");
    FAILS(tg_load(engine, (TgProject){engine.id}), STALE_HANDLE, "project");

    TgEmitter emitter;
    OK(tg_emitter_add(engine, NULL, &emitter));
    OK(tg_emitter_remove(engine, emitter));
    FAILS(tg_emitter_remove(engine, emitter), STALE_HANDLE, "emitter");

    OK(tg_engine_free(engine));
    FAILS(tg_play(engine, "tone", NULL, NULL), STALE_HANDLE, "the engine has been freed");
    FAILS(tg_engine_free(engine), STALE_HANDLE, "the engine has been freed");
}

static void a_foreign_or_forged_handle_touches_nothing(void) {
    TgEngine first = engine_of(new_loader(), MONO);
    TgEngine second = engine_of(new_loader(), MONO);
    TgVoice voice;
    OK(tg_play(first, "tone", NULL, &voice));
    OK(tg_play(second, "tone", NULL, NULL));
    FAILS(tg_voice_stop(second, voice, 0), FOREIGN_HANDLE, "another engine");
    OK(tg_voice_stop(first, (TgVoice){UINT64_MAX, UINT64_MAX, voice.engine}, 0));
    FAILS(tg_emitter_remove(first, (TgEmitter){UINT64_MAX, voice.engine}), STALE_HANDLE, "emitter");
    NEAR(amplitude(first), 1, 0.001);
    NEAR(amplitude(second), 1, 0.001);
    OK(tg_engine_free(first));
    OK(tg_engine_free(second));
}

static void a_bad_argument_is_named(void) {
    TgEngine engine = engine_of(new_loader(), MONO);
    FAILS(tg_play(engine, NULL, NULL, NULL), NULL, "`sound` is null");
    FAILS(tg_play(engine, "caf\xe9", NULL, NULL), INVALID, "`sound` is not UTF-8");
    FAILS(tg_play(engine, "tonne", NULL, NULL), UNKNOWN_NAME, "`tone`");
    FAILS(tg_say(engine, "tone", "urgent", NULL, NULL), INVALID, "critical");
    FAILS(tg_bus_set_volume(engine, "sfx", NAN), INVALID, "`slider`");
    FAILS(tg_bus_set_volume(engine, "sfz", 1), UNKNOWN_NAME, "`sfx`");
    FAILS(tg_emitter_add(engine, NULL, NULL), NULL, "`emitter` is null");
    FAILS(tg_listener_move(engine, NULL, &(TgPose){.size = sizeof(TgPose), .at = {NAN, 0, 0}}), INVALID, "at");
    FAILS(tg_restore(engine, "{", NULL), BAD_FILE, "saved game");
    FAILS(tg_render_offline(engine, NULL, 8), NULL, "`samples`");
    OK(tg_engine_free(engine));

    TgSettings settings = {.size = sizeof settings, .output = "headphone"};
    FAILS(tg_engine_new_offline(&settings, &engine), INVALID, "`headphones`");
    FAILS(tg_project_open((TgLoader){0}, "missing.toml", 0, &settings.project), FILE_NOT_FOUND, "missing.toml");
}

static void a_fault_in_a_file_has_its_line(void) {
    const char *text = "[[sound]]\nname = 'a'\ngian_db = 1\n";
    TgLoader loader = new_loader();
    OK(tg_loader_embed(loader, "bad.toml", text, strlen(text)));
    TgProject project;
    FAILS(tg_project_open(loader, "bad.toml", 0, &project), INVALID, "bad.toml:3");
    OK(tg_loader_free(loader));
}

static void an_older_programs_structs_are_taken_as_far_as_they_go(void) {
    TgEngine engine = engine_of(new_loader(), MONO);
    TgPlayOptions options = {.size = offsetof(TgPlayOptions, bus), .gain_db = -20, .bus = "past its end"};
    OK(tg_play(engine, "tone", &options, NULL));
    NEAR(amplitude(engine), 0.1, 0.001);

    TgEngineInfo info = {.size = offsetof(TgEngineInfo, channels), .channels = 99};
    OK(tg_engine_info(engine, &info));
    CHECK(info.sample_rate == 48000 && info.channels == 99 && info.size == offsetof(TgEngineInfo, channels));
    FAILS(tg_play(engine, "tone", &(TgPlayOptions){0}, NULL), INVALID, "`sizeof`");
    OK(tg_engine_free(engine));
}

static void a_newer_programs_struct_is_refused_only_if_it_uses_its_new_fields(void) {
    TgEngine engine = engine_of(new_loader(), MONO);
    struct {
        TgPlayOptions known;
        uint64_t later;
    } options = {.known = {.size = sizeof options}};
    OK(tg_play(engine, "tone", &options.known, NULL));
    options.later = 1;
    FAILS(tg_play(engine, "tone", &options.known, NULL), INVALID, "a later release");
    OK(tg_engine_free(engine));
}

static void a_render_that_fails_is_silent(void) {
    TgEngine engine;
    OK(tg_engine_new_pulled(NULL, &engine));
    float samples[4] = {1, 1, 1, 1};
    CHECK(tg_render(engine, samples, 3) == TG_RESULT_INVALID && samples[2] == 0);
    FAILS(tg_render_offline(engine, samples, 2), INVALID, "not an offline one");
    OK(tg_engine_free(engine));
    CHECK(tg_render(engine, samples, 4) == TG_RESULT_STALE_HANDLE && samples[3] == 0);
}

void test_errors(void) {
    a_null_or_freed_handle_is_an_error();
    a_foreign_or_forged_handle_touches_nothing();
    a_bad_argument_is_named();
    a_fault_in_a_file_has_its_line();
    an_older_programs_structs_are_taken_as_far_as_they_go();
    a_newer_programs_struct_is_refused_only_if_it_uses_its_new_fields();
    a_render_that_fails_is_silent();
}
