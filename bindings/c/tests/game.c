// Plays, parameters, the mixer, music, dialogue, events, saved games and debugging.

#include "support.h"

static const char GAME[] = MONO "curve = [{ parameter = 'far', target = 'gain_db', points = [[0, 0], [1, -20]] }]\n"
                                "[[parameter]]\n"
                                "name = 'far'\n"
                                "[[sound]]\n"
                                "name = 'hello'\n"
                                "source = { kind = 'sine', gain_db = -20 }\n"
                                "text = 'Grüß dich'\n"
                                "[[playlist]]\n"
                                "name = 'fight'\n"
                                "state = 'combat'\n"
                                "tracks = ['tone']\n"
                                "bpm = 240\n"
                                "crossfade_ms = 10\n"
                                "[[snapshot]]\n"
                                "name = 'menu'\n"
                                "fade_in_ms = 10\n"
                                "gain_db = { sfx = -20 }\n"
                                "[[level]]\n"
                                "name = 'cave'\n";

static TgVoiceStatus status_of(TgEngine engine, TgVoice voice) {
    TgVoiceStatus status = {.size = sizeof status};
    OK(tg_voice_status(engine, voice, &status));
    return status;
}

static void a_play_is_steered_by_its_handle(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    TgVoice voice;
    OK(tg_play(engine, "tone", NULL, &voice));
    OK(tg_voice_set(engine, voice, "gain_db", -20, 0));
    NEAR(amplitude(engine), 0.1, 0.001);

    OK(tg_voice_pause(engine, voice, 0));
    CHECK(amplitude(engine) == 0 && status_of(engine, voice).state == TG_PLAY_STATE_PAUSED);
    OK(tg_voice_resume(engine, voice, 0));
    OK(tg_voice_seek(engine, voice, 5));
    OK(tg_voice_route(engine, voice, "ui"));
    OK(tg_bus_set_gain(engine, "ui", -20, 0));
    NEAR(amplitude(engine), 0.01, 0.0001);
    NEAR(status_of(engine, voice).position_s, 5.3, 0.03);

    OK(tg_voice_stop(engine, voice, 0));
    CHECK(amplitude(engine) == 0 && status_of(engine, voice).state == TG_PLAY_STATE_STOPPED);
    TgEvent event;
    CHECK(find_event(engine, "stopped", &event) && event.voice.number == voice.number);
    CHECK(contains(tg_event_field("sound"), "tone") && !tg_event_field("bar") && contains(event.json, "\"reason\""));
    OK(tg_voice_stop(engine, voice, 0));
    OK(tg_engine_free(engine));
}

static void a_parameter_is_global_or_an_emitters(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    TgPlayOptions options = {.size = sizeof options};
    OK(tg_emitter_add(engine, NULL, &options.emitter));
    OK(tg_play(engine, "tone", &options, NULL));
    OK(tg_parameter_set(engine, "far", 1, (TgEmitter){0}));
    NEAR(amplitude(engine), 0.1, 0.002);
    OK(tg_parameter_set(engine, "far", 0, options.emitter));
    NEAR(amplitude(engine), 1, 0.02);
    float value;
    OK(tg_parameter_get(engine, "far", (TgEmitter){0}, &value));
    CHECK(value == 1);
    OK(tg_engine_free(engine));
}

static void the_mixer_reaches_the_sound(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    TgVoice voice;
    OK(tg_play(engine, "tone", NULL, &voice));
    OK(tg_set_snapshot(engine, "menu", 1));
    OK(tg_bus_set_speed(engine, "sfx", 2, 0));
    NEAR(amplitude(engine), 0.1, 0.001);
    NEAR(status_of(engine, voice).position_s, 0.6, 0.03);

    OK(tg_bus_set_paused(engine, "sfx", 1));
    CHECK(amplitude(engine) == 0);
    OK(tg_bus_set_paused(engine, "sfx", 0));
    OK(tg_bus_set_volume(engine, "sfx", 0));
    CHECK(amplitude(engine) == 0);
    const char *explanation;
    OK(tg_explain(engine, voice, &explanation));
    CHECK(contains(explanation, "silenced by bus `sfx`"));

    OK(tg_set_level(engine, "cave"));
    amplitude(engine);
    TgEvent event;
    CHECK(find_event(engine, "level_ready", &event) && contains(tg_event_field("level"), "cave"));
    OK(tg_engine_free(engine));
}

static void a_state_picks_the_music_and_a_stinger_waits_for_its_beat(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    OK(tg_set_state(engine, "combat"));
    NEAR(amplitude(engine), 1, 0.001);
    TgMusicPosition position = {.size = sizeof position};
    OK(tg_music_position(engine, 14400, &position));
    CHECK(contains(position.track, "tone") && position.bar == 1 && position.beat == 2);
    NEAR(position.fraction, 0.2, 0.001);

    TgEvent event;
    CHECK(find_event(engine, "started", &event));
    OK(tg_stinger(engine, "hello", "beat", NULL, NULL));
    amplitude(engine);
    CHECK(find_event(engine, "started", &event) && event.frame == 24000);

    OK(tg_sound_stop(engine, "hello", 0));
    OK(tg_music_stop(engine, 0.01));
    CHECK(amplitude(engine) == 0);
    OK(tg_engine_free(engine));
}

static void a_line_has_its_subtitle(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    TgVoice voice;
    OK(tg_say(engine, "hello", "high", NULL, &voice));
    NEAR(amplitude(engine), 0.1, 0.001);
    TgEvent event;
    CHECK(find_event(engine, "subtitle", &event) && event.voice.number == voice.number);
    CHECK(contains(tg_event_field("text"), "Grüß dich") && !tg_event_field("speaker"));
    OK(tg_engine_free(engine));
}

static void a_saved_game_comes_back_in_another_engine(void) {
    TgEngine first = engine_of(new_loader(), GAME);
    TgVoice voice;
    OK(tg_play(first, "tone", &(TgPlayOptions){.size = sizeof(TgPlayOptions), .gain_db = -20}, &voice));
    OK(tg_voice_name(first, voice, "river"));
    amplitude(first);
    const char *saved;
    OK(tg_save(first, &saved));
    OK(tg_engine_free(first));

    TgEngine second = engine_of(new_loader(), GAME);
    const char *missing;
    OK(tg_restore(second, saved, &missing));
    CHECK(*missing == 0);
    NEAR(amplitude(second), 0.1, 0.001);
    OK(tg_voice_named(second, "river", &voice));
    NEAR(status_of(second, voice).position_s, 0.6, 0.01);
    OK(tg_engine_free(second));
}

static void the_console_and_the_inspector_show_what_plays(void) {
    TgEngine engine = engine_of(new_loader(), GAME);
    OK(tg_console(engine, "play tone gain_db=-20", NULL));
    NEAR(amplitude(engine), 0.1, 0.001);
    const char *text;
    OK(tg_console(engine, "playing", &text));
    CHECK(contains(text, "tone"));
    OK(tg_inspect(engine, &text));
    CHECK(contains(text, "\"sound\":\"tone\""));
    CHECK(tg_inspector_allow_saving(engine, 1) == TG_RESULT_INVALID);
    OK(tg_inspector_start(engine, 0, &text));
    CHECK(contains(text, "http://127.0.0.1:"));
    OK(tg_inspector_allow_saving(engine, 1));
    OK(tg_engine_free(engine));
}

void test_game(void) {
    a_play_is_steered_by_its_handle();
    a_parameter_is_global_or_an_emitters();
    the_mixer_reaches_the_sound();
    a_state_picks_the_music_and_a_stinger_waits_for_its_beat();
    a_line_has_its_subtitle();
    a_saved_game_comes_back_in_another_engine();
    the_console_and_the_inspector_show_what_plays();
}
