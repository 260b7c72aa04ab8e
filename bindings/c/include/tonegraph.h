// tonegraph, for C and C++. This file is generated from the library's source.
//
// Results. A call that fails changes nothing, and `tg_last_error` then says why.
//
// Handles. Each is checked, so one that is all zeros, has been freed or is another engine's gives an error. A play that has
// ended is no error, since it can end at any time: a call on it does nothing.
//
// Pointers. Each is null or good for what it is said to hold, and text is UTF-8 with a zero at its end. Only a `user` pointer is
// kept after a call. Text that a call gives back stays good until the same thread's next call that gives back text.
//
// Structs. One that starts with `size` can grow in a later release. Fill it with zeros, which stand for the defaults, and set
// `size` to its `sizeof`.
//
// Threads. Any thread may make any call. Those marked "Never waits." don't wait while another thread loads, compiles or renders
// offline. An engine's other calls take turns. An audio callback may call only `tg_render` and `tg_render_with_input`.
//
// Callbacks. They must not call the library, throw or jump out.

#pragma once

#include <stddef.h>
#include <stdint.h>

// The pose has a `velocity`. Without one, that is derived from the positions.
#define TG_POSE_VELOCITY 1

// The pose has `extents`. Without them, an emitter keeps its own.
#define TG_POSE_EXTENTS 2

// The move is a jump, which has no Doppler.
#define TG_POSE_TELEPORT 4

// Turns the limiter off.
#define TG_SETTINGS_NO_LIMITER 1

// Has a capture hold its clips' samples, and not only their paths.
#define TG_SETTINGS_BUNDLE_CLIPS 2

// The frames that a node renders in each call.
#define TG_BLOCK_FRAMES 128

// The node is a mono source, and not an effect.
#define TG_NODE_SOURCE 1

// It repeats, even if its sound is no loop.
#define TG_PLAY_LOOP 1

// It has a `priority`, in place of its sound's.
#define TG_PLAY_PRIORITY 2

// Leaves out the project's script, for a game that plays the sounds itself.
#define TG_PROJECT_WITHOUT_SCRIPT 1

// Loads it even if some of its clips can't be read, as a shipped game should.
#define TG_PROJECT_ALLOW_MISSING_CLIPS 2

// How a call went. A later release may have more kinds of failure.
enum TgResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It succeeded.
    TG_RESULT_OK = 0,
    // A pointer or a handle that it needs is null.
    TG_RESULT_NULL = 1,
    // What a handle named has been freed or removed.
    TG_RESULT_STALE_HANDLE = 2,
    // The handle of a play or an emitter belongs to another engine.
    TG_RESULT_FOREIGN_HANDLE = 3,
    // Nothing has this name.
    TG_RESULT_UNKNOWN_NAME = 4,
    // A value, a definition or a command makes no sense.
    TG_RESULT_INVALID = 5,
    // Nodes or buses can't be connected in this way.
    TG_RESULT_WIRING = 6,
    // A clip has yet to be loaded, so the same call may succeed later.
    TG_RESULT_NOT_LOADED = 7,
    // A sound's clip could not be loaded.
    TG_RESULT_MISSING_CLIP = 8,
    // The renderer has stalled, so the same call may succeed later.
    TG_RESULT_BACKLOG = 9,
    // Something is past a limit of size or memory.
    TG_RESULT_TOO_LARGE = 10,
    // There is no such file.
    TG_RESULT_FILE_NOT_FOUND = 11,
    // A file could not be read or written.
    TG_RESULT_IO = 12,
    // What a file holds can't be used.
    TG_RESULT_BAD_FILE = 13,
    // What was stored is of a version that this release can't read.
    TG_RESULT_UNSUPPORTED_VERSION = 14,
    // No sound card can be opened.
    TG_RESULT_DEVICE = 15,
    // The library was built without the feature that the call needs.
    TG_RESULT_NOT_BUILT = 16,
    // The library has a fault. It has been contained, but the call may be half done.
    TG_RESULT_PANIC = 17,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TgResult TgResult;
#else
typedef int32_t TgResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a play is doing.
enum TgPlayState
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has ended, or was refused.
    TG_PLAY_STATE_STOPPED = 0,
    // It has yet to start.
    TG_PLAY_STATE_WAITING = 1,
    // It is being rendered.
    TG_PLAY_STATE_PLAYING = 2,
    // It keeps time in silence, since it is out of earshot or has lost its place.
    TG_PLAY_STATE_VIRTUAL = 3,
    // It or its bus is paused.
    TG_PLAY_STATE_PAUSED = 4,
    // It is fading out, or playing its ending.
    TG_PLAY_STATE_STOPPING = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TgPlayState TgPlayState;
#else
typedef int32_t TgPlayState;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An engine.
typedef struct TgEngine {
    // 0 is null.
    uint64_t id;
} TgEngine;

// One play, with all its layers. It needs no freeing, and is null if it is all zeros.
typedef struct TgVoice {
    // The number of the play, counted from 0. Compare an engine's plays by this.
    uint64_t number;
    // The library's own.
    uint64_t key;
    // The library's own. It is 0 only in a null handle.
    uint64_t engine;
} TgVoice;

// A point or a direction. +X is right, +Y is up, and the listener starts at the origin facing -Z.
typedef struct TgVector {
    // To the right.
    float x;
    // Up.
    float y;
    // Back.
    float z;
} TgVector;

// Where something is.
typedef struct TgPose {
    // The struct's `sizeof`.
    uint32_t size;
    // Any of `TG_POSE_...`.
    uint32_t flags;
    // Its position.
    struct TgVector at;
    // Its heading. Zero leaves that as it is.
    struct TgVector facing;
    // For a listener or a mesh, the way that its top points. Zero leaves that as it is.
    struct TgVector up;
    // In units a second.
    struct TgVector velocity;
    // For an emitter, the full extents of a box round it.
    struct TgVector extents;
    // The time in which it glides there.
    float over_s;
} TgPose;

// Something that sounds can attach to. It is null if it is all zeros.
typedef struct TgEmitter {
    // The library's own.
    uint64_t key;
    // The library's own.
    uint64_t engine;
} TgEmitter;

// A scene, a folder of definitions, a bank or an audio file that has been read and checked.
typedef struct TgProject {
    // 0 is null.
    uint64_t id;
} TgProject;

// What an engine is made with. A field that is zero is as in `project`, or else has its default.
typedef struct TgSettings {
    // The struct's `sizeof`.
    uint32_t size;
    // Any of `TG_SETTINGS_...`.
    uint32_t flags;
    // A project that it loads before its clock starts, and whose `[engine]` table it starts from.
    struct TgProject project;
    // Frames a second.
    uint32_t sample_rate;
    // How many voices are rendered at once.
    uint32_t max_voices;
    // The seed of everything random.
    uint64_t seed;
    // `mono`, `stereo`, `headphones`, `5.1` or any other of a scene's outputs.
    const char *output;
    // `fast`, `good` or `best`.
    const char *resampler;
    // The locale that it starts in, such as `fr-CA`.
    const char *locale;
    // The file of the player's preferences.
    const char *preferences;
    // A file to record its whole run to, which `tonegraph replay` renders to the same bits.
    const char *capture;
} TgSettings;

// An engine's format and clock.
typedef struct TgEngineInfo {
    // The struct's `sizeof`.
    uint32_t size;
    // Frames a second.
    uint32_t sample_rate;
    // The first frame that has yet to be rendered.
    uint64_t now;
    // The frame that is leaving the speakers.
    uint64_t heard_frame;
    // The samples in a frame, which are in WAV order.
    uint32_t channels;
} TgEngineInfo;

// Something that has happened. Its text stays good until the same thread polls again.
typedef struct TgEvent {
    // The struct's `sizeof`.
    uint32_t size;
    // Such as `started`, `stopped`, `beat`, `marker` or `subtitle`. It is null if there was no event.
    const char *kind;
    // When it happened, by the engine's clock.
    uint64_t frame;
    // The play that it is about, or null.
    struct TgVoice voice;
    // All of it, as a JSON object.
    const char *json;
} TgEvent;

// Knows where files are, and which kinds of node there are.
typedef struct TgLoader {
    // 0 is null.
    uint64_t id;
} TgLoader;

// A program's own files. Any threads may call these at once, though only one at a time for each open file.
//
// A path starts from the mount, and has `/` between its parts.
typedef struct TgFiles {
    // The struct's `sizeof`.
    uint32_t size;
    // Each callback is given it.
    void *user;
    // Opens a file and writes its length, or returns null if there is no such file. One may be open several times at once.
    void *(*open)(void *user, const char *path, uint64_t *length);
    // Reads up to `count` bytes from `offset` on. Returns how many it has read, or -1 if it can't.
    int64_t (*read)(void *user, void *file, uint64_t offset, void *buffer, size_t count);
    // Closes a file.
    void (*close)(void *user, void *file);
    // Calls `tg_names_add` for each file and folder in a folder. The top one is "". Only folders and patterns need it.
    void (*list)(void *user, const char *folder, void *names);
    // If it is not null, it is called once no loader, project or engine needs `user`. A mount that fails doesn't call it.
    void (*release)(void *user);
} TgFiles;

// Triangles that sound goes through, round and off.
typedef struct TgMesh {
    // The struct's `sizeof`.
    uint32_t size;
    // A name, by which it can be opened like a door, moved, replaced or removed.
    const char *name;
    // Such as `brick`, or one of the project's. Null is `generic`.
    const char *material;
    // The level that it belongs to.
    const char *level;
    // An OBJ or glTF file, in place of the vertices and the indices.
    const char *file;
    // Its corners.
    const struct TgVector *vertices;
    // How many there are.
    size_t vertex_count;
    // For each triangle, three places in `vertices`.
    const uint32_t *indices;
    // How many triangles there are.
    size_t triangle_count;
} TgMesh;

// The program's own geometry.
typedef struct TgRayCaster {
    // The struct's `sizeof`.
    uint32_t size;
    // `cast` is given it.
    void *user;
    // If a ray meets a surface, it writes the first such point and the surface's normal, and returns 1. Otherwise it returns 0.
    int32_t (*cast)(void *user,
                    struct TgVector from,
                    struct TgVector to,
                    struct TgVector *point,
                    struct TgVector *normal);
} TgRayCaster;

// Where the music is.
typedef struct TgMusicPosition {
    // The struct's `sizeof`.
    uint32_t size;
    // The beat of the bar, counted from 1. It is 0 if the track has no `bpm`.
    uint32_t beat;
    // Counted from 1. A pick-up is bar 0.
    uint64_t bar;
    // How much of the beat is over, from 0 to 1.
    double fraction;
    // The tempo as it is heard.
    double bpm;
    // The track's place on its timeline.
    double position_s;
    // The sound of the track, or null if no music plays.
    const char *track;
} TgMusicPosition;

// How a sound is played.
typedef struct TgPlayOptions {
    // The struct's `sizeof`.
    uint32_t size;
    // Any of `TG_PLAY_...`.
    uint32_t flags;
    // On top of its sound's.
    float gain_db;
    // A factor on its sound's. 0 stands for 1.
    float pitch;
    // From -1, left, to 1.
    float pan;
    // The higher keeps its voice when there are too many.
    int32_t priority;
    // Where on its timeline it starts.
    double start_s;
    // For how long it fades in.
    double fade_in_s;
    // The frame of the engine's clock on which it starts, or at once if that has passed.
    uint64_t frame;
    // In place of its sound's.
    const char *bus;
    // A context tag, for its sound's variants.
    const char *tag;
    // The place of a sound that has no emitter.
    const struct TgPose *pose;
    // What it is attached to.
    struct TgEmitter emitter;
} TgPlayOptions;

// A number that files, commands and edges can set.
typedef struct TgParam {
    // Its key.
    const char *name;
    // Its default.
    float value;
    // The least that it can be.
    float min;
    // The most that it can be.
    float max;
} TgParam;

// A parameter's straight line across one block.
typedef struct TgRamp {
    // Its value on the last frame of the block before.
    float start;
    // Its value on the last frame of this one.
    float end;
} TgRamp;

// A kind of node. Each use of it, in a graph or in a voice, has a state of its own.
typedef struct TgNodeKind {
    // The struct's `sizeof`.
    uint32_t size;
    // Any of `TG_NODE_...`.
    uint32_t flags;
    // What files and commands call it.
    const char *kind;
    // Its parameters.
    const struct TgParam *params;
    // How many there are.
    size_t param_count;
    // For how long an effect sounds after its input has stopped. It is skipped after that.
    double tail_s;
    // `create` and `release` are given it.
    void *user;
    // Makes a state with all the memory that it will need, or returns null to fail. Without this, the state is `user`.
    void *(*create)(void *user, uint32_t sample_rate, uint32_t channels);
    // Renders a block in place, on the render thread, so it must not allocate, lock or wait.
    //
    // `samples` has `TG_BLOCK_FRAMES` of one channel after another. They start as an effect's input, or as silence.
    void (*process)(void *state, float *samples, uint32_t channels, const struct TgRamp *params);
    // If it is not null, it makes a state as good as new, on the render thread.
    void (*reset)(void *state);
    // If it is not null, it frees what `create` made. It is never called on the render thread.
    void (*destroy)(void *state);
    // If it is not null, it is called once nothing needs `user`. A registration that fails doesn't call it.
    void (*release)(void *user);
} TgNodeKind;

// What a play is doing, and where it is.
typedef struct TgVoiceStatus {
    // The struct's `sizeof`.
    uint32_t size;
    // What it is doing.
    TgPlayState state;
    // Its place on its timeline.
    double position_s;
    // The length of that, or 0 if it has no end.
    double length_s;
    // For a line, its RMS amplitude over the last 20 ms. It can move a speaker's lips.
    float level;
} TgVoiceStatus;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Runs any script command, or answers a question: try `help`. `answer` may be null.
TgResult tg_console(struct TgEngine engine, const char *line, const char **answer);

// Says why a play is as loud as it is, or what dropped it. The latest 256 that have ended are remembered.
TgResult tg_explain(struct TgEngine engine, struct TgVoice voice, const char **explanation);

// Gives the whole engine at this moment as JSON, which a game can draw as an overlay.
TgResult tg_inspect(struct TgEngine engine, const char **json);

// Serves the inspector on a port of 127.0.0.1, or with 0 on any that is free, until the engine is freed.
//
// Whoever has the address can steer the engine. A second call gives the same one.
TgResult tg_inspector_start(struct TgEngine engine, uint16_t port, const char **url);

// Lets the inspector's page save a mix into the project's files on a disk, or with 0 forbids it, as it is at first.
TgResult tg_inspector_allow_saving(struct TgEngine engine, int32_t on);

// Ends the capture, and says whether all of it was written.
TgResult tg_finish_capture(struct TgEngine engine);

// Adds an emitter. With a null `pose`, it has no position until it is moved. Never waits.
TgResult tg_emitter_add(struct TgEngine engine, const struct TgPose *pose, struct TgEmitter *emitter);

// Removes an emitter. Its loops are stopped, and its one-shots play out. Never waits.
TgResult tg_emitter_remove(struct TgEngine engine, struct TgEmitter emitter);

// Moves an emitter, and all that plays on it. Never waits.
TgResult tg_emitter_move(struct TgEngine engine, struct TgEmitter emitter, const struct TgPose *pose);

// Sets an emitter's occlusion, from 0 to 1, in place of what the world gives it. Below 0 leaves it to the world again. Never waits.
TgResult tg_emitter_occlude(struct TgEngine engine,
                            struct TgEmitter emitter,
                            float occlusion);

// Adds a context tag to an emitter, or with 0 removes it.
TgResult tg_emitter_tag(struct TgEngine engine, struct TgEmitter emitter, const char *tag, int32_t on);

// Names an emitter, so that commands can use it and it can be found after `tg_restore`.
TgResult tg_emitter_name(struct TgEngine engine, struct TgEmitter emitter, const char *name);

// Finds an emitter by its name.
TgResult tg_emitter_named(struct TgEngine engine, const char *name, struct TgEmitter *emitter);

// Moves the listener of a name, which is added if need be. A null `name` is the main one. Never waits, unless it adds one.
TgResult tg_listener_move(struct TgEngine engine,
                          const char *name,
                          const struct TgPose *pose);

// Removes a listener, unless it is the last.
TgResult tg_listener_remove(struct TgEngine engine, const char *name);

// Makes an engine that plays on a sound card, and keeps time in silence while there is none. `settings` may be null.
TgResult tg_engine_new_live(const struct TgSettings *settings, struct TgEngine *engine);

// Makes an engine for an audio callback of your own, which calls `tg_render`. There can be 64 at once.
TgResult tg_engine_new_pulled(const struct TgSettings *settings, struct TgEngine *engine);

// Makes an engine whose clock moves only in `tg_render_offline`, and which gives the same bits on every run.
TgResult tg_engine_new_offline(const struct TgSettings *settings, struct TgEngine *engine);

// Frees an engine, and ends its threads and its capture. If another thread is in a call on it, that happens as the call ends.
TgResult tg_engine_free(struct TgEngine engine);

// Fills in an engine's format and clock. Never waits.
TgResult tg_engine_info(struct TgEngine engine, struct TgEngineInfo *info);

// Fades out, lets go of the sound card and stops the clock, as for a game that has lost focus. With 0, it goes on.
TgResult tg_set_suspended(struct TgEngine engine, int32_t on);

// Fills in the oldest event that no thread has seen. Call it until `kind` is null. Never waits.
TgResult tg_poll_event(struct TgEngine engine, struct TgEvent *event);

// A field of the event that this thread has last polled, such as `sound`, `reason`, `text` or `bar`, as text. It is null if that
// event has no such field. Never waits.
const char *tg_event_field(const char *key);

// Has a loader read every path that starts with `name` from `files`. No path in a project there can lead outside it.
TgResult tg_loader_mount(struct TgLoader loader, const char *name, const struct TgFiles *files);

// Adds a name to those that `list` was given. It is the one call that a callback may make.
void tg_names_add(void *names, const char *name);

// Adds a mesh, or replaces the one of its name. Its ray tree is built on this thread.
TgResult tg_mesh_add(struct TgEngine engine, const struct TgMesh *mesh);

// Moves a named mesh. Never waits.
TgResult tg_mesh_move(struct TgEngine engine, const char *name, const struct TgPose *pose);

// Takes out a named mesh.
TgResult tg_mesh_remove(struct TgEngine engine, const char *name);

// Sets how far the portals, walls and meshes of one name are open, from 0 to 1. Never waits.
TgResult tg_set_openness(struct TgEngine engine, const char *name, float openness);

// Casts one update's rays for occlusion, on this thread. Call it once a frame.
TgResult tg_cast_rays(struct TgEngine engine, const struct TgRayCaster *caster);

// Sets a bus's base gain.
TgResult tg_bus_set_gain(struct TgEngine engine, const char *bus, float gain_db, double over_s);

// Sets the player's slider for a bus, from 0 to 1. It is a preference, and is saved with those.
TgResult tg_bus_set_volume(struct TgEngine engine, const char *bus, float slider);

// Freezes the sounds on a bus and its children, or with 0 lets them go on.
TgResult tg_bus_set_paused(struct TgEngine engine, const char *bus, int32_t on);

// Scales the pitch and the time of the sounds on a bus and its children.
TgResult tg_bus_set_speed(struct TgEngine engine, const char *bus, float factor, double over_s);

// Stops every play on a bus and its children. Never waits.
TgResult tg_bus_stop(struct TgEngine engine, const char *bus, double fade_s);

// Fades a snapshot in, or with 0 out.
TgResult tg_set_snapshot(struct TgEngine engine, const char *name, int32_t on);

// Adds a global context tag, or with 0 removes it.
TgResult tg_set_tag(struct TgEngine engine, const char *tag, int32_t on);

// Goes over to a level, or with null leaves the present one. A `level_ready` event says when its clips are there.
TgResult tg_set_level(struct TgEngine engine, const char *name);

// Tweens a parameter of a node, such as `bus/sfx/effect/lowpass`. Never waits.
TgResult tg_node_set(struct TgEngine engine, const char *node, const char *key, float value, double over_s);

// Sets the game's state, a dotted tag, which picks a playlist. Never waits.
TgResult tg_set_state(struct TgEngine engine, const char *state);

// Goes over to a playlist, or with null back to the one that the state and the level pick. Never waits.
TgResult tg_music_play(struct TgEngine engine, const char *playlist);

// Fades the music out. A time of 0 is its playlist's crossfade. Never waits.
TgResult tg_music_stop(struct TgEngine engine, double fade_s);

// Goes on to the next track, when the playlist allows. Never waits.
TgResult tg_music_next(struct TgEngine engine);

// Freezes the music, or with 0 lets it go on. Never waits.
TgResult tg_music_set_paused(struct TgEngine engine, int32_t on);

// Fills in where the music is on a frame near the present one, such as the one that is heard. Never waits.
TgResult tg_music_position(struct TgEngine engine, uint64_t frame, struct TgMusicPosition *position);

// Plays a sound over the music. `on` is `now`, `beat`, `bar`, `marker` or `end`, and null is `beat`. Never waits.
TgResult tg_stinger(struct TgEngine engine,
                    const char *sound,
                    const char *on,
                    const struct TgPlayOptions *options,
                    struct TgVoice *voice);

// Queues a line of dialogue. `priority` is `low`, `normal`, `high` or `critical`, and null is `normal`. Never waits.
TgResult tg_say(struct TgEngine engine,
                const char *sound,
                const char *priority,
                const struct TgPlayOptions *options,
                struct TgVoice *voice);

// Chooses among sounds' localised clips and texts, such as `fr-CA`.
TgResult tg_set_locale(struct TgEngine engine, const char *locale);

// Adds a kind of node to the projects that a loader reads, and to the engines that load those.
TgResult tg_loader_register(struct TgLoader loader, const struct TgNodeKind *kind);

// Plays a sound. `options` and `voice` may be null. A limit that refuses it is an event, and no error. Never waits.
TgResult tg_play(struct TgEngine engine, const char *sound, const struct TgPlayOptions *options, struct TgVoice *voice);

// Fades a play out and ends it. Here and in other calls, a time of 0 is the default, which doesn't click. Never waits.
TgResult tg_voice_stop(struct TgEngine engine, struct TgVoice voice, double fade_s);

// Fades a play out and stops its clock. Never waits.
TgResult tg_voice_pause(struct TgEngine engine, struct TgVoice voice, double fade_s);

// Fades a paused play back in. Never waits.
TgResult tg_voice_resume(struct TgEngine engine, struct TgVoice voice, double fade_s);

// Moves a play along its timeline. Never waits.
TgResult tg_voice_seek(struct TgEngine engine, struct TgVoice voice, double position_s);

// Crossfades a play to another bus. Never waits.
TgResult tg_voice_route(struct TgEngine engine, struct TgVoice voice, const char *bus);

// Tweens a play's `gain_db`, `pitch`, `pan`, `tempo`, `spatial_blend`, `spread`, or a key that its sound exposes. Never waits.
TgResult tg_voice_set(struct TgEngine engine,
                      struct TgVoice voice,
                      const char *key,
                      float value,
                      double over_s);

// Moves a positional play, with its emitter if it has one. Never waits.
TgResult tg_voice_move(struct TgEngine engine, struct TgVoice voice, const struct TgPose *pose);

// Names a play, so that commands can use it and it can be found after `tg_restore`.
TgResult tg_voice_name(struct TgEngine engine, struct TgVoice voice, const char *name);

// Finds a play by its name. The handle is null if the command that gave the name started no play.
TgResult tg_voice_named(struct TgEngine engine, const char *name, struct TgVoice *voice);

// Fills in what a play is doing. Never waits.
TgResult tg_voice_status(struct TgEngine engine, struct TgVoice voice, struct TgVoiceStatus *status);

// Makes a loader of the built-in kinds, from the disk.
TgResult tg_loader_new(struct TgLoader *loader);

// Frees a loader. The projects that it has read keep what they need of it.
TgResult tg_loader_free(struct TgLoader loader);

// Copies a file's content, so that `path` is not looked for on the disk.
TgResult tg_loader_embed(struct TgLoader loader, const char *path, const void *content, size_t length);

// Reads a project. A null `loader` reads from the disk, and `flags` are any of `TG_PROJECT_...`. Never waits.
TgResult tg_project_open(struct TgLoader loader, const char *path, uint32_t flags, struct TgProject *project);

// Frees a project. An engine that has loaded it plays on.
TgResult tg_project_free(struct TgProject project);

// Adds a project's definitions, loads the clips that are in no group, and starts its script.
TgResult tg_load(struct TgEngine engine, struct TgProject project);

// Takes out what `tg_load` added. Its loops and its music fade out.
TgResult tg_unload(struct TgEngine engine, struct TgProject project);

// Fills `samples` with a pulled engine's next interleaved frames. `count` is frames times channels.
//
// It never allocates, frees or waits, and so leaves `tg_last_error` alone. If it fails, the samples are silent. The result is then
// `STALE_HANDLE` for any engine but a pulled one that is alive, and `INVALID` for part of a frame, or if another thread is rendering.
TgResult tg_render(struct TgEngine engine,
                   float *samples,
                   size_t count);

// The same, with as many frames of interleaved `input` for the graph's `input` nodes. The two buffers must not overlap.
TgResult tg_render_with_input(struct TgEngine engine,
                              const float *input,
                              uint32_t input_channels,
                              float *samples,
                              size_t count);

// Fills `samples` with an offline engine's next interleaved frames. `count` is frames times channels.
TgResult tg_render_offline(struct TgEngine engine, float *samples, size_t count);

// Why this thread's latest call to fail did so. The text stays good until its next failure. Never waits.
const char *tg_last_error(void);

// The library's version, such as `0.1.0`. Never waits.
const char *tg_version(void);

// Gives what a game saves of its sound, as text for its own save file.
TgResult tg_save(struct TgEngine engine, const char **saved);

// Fades from what is playing into a saved game. Load the project first.
//
// Unless `missing` is null, it is given a line for each thing that the project no longer has.
TgResult tg_restore(struct TgEngine engine, const char *saved, const char **missing);

// Sets a game parameter for one emitter or, with a null one, for all that have no value of their own. Never waits.
TgResult tg_parameter_set(struct TgEngine engine, const char *name, float value, struct TgEmitter emitter);

// Reads a game parameter in the same way. Never waits.
TgResult tg_parameter_get(struct TgEngine engine, const char *name, struct TgEmitter emitter, float *value);

// Stops every play of a sound and of those below its name, as `gun` stops `gun.near` too. Never waits.
TgResult tg_sound_stop(struct TgEngine engine, const char *sound, double fade_s);

// Starts loading a group's clips. A `group_ready` event says when that is done.
TgResult tg_group_load(struct TgEngine engine, const char *group);

// Lets go of a group's clips. One that is playing plays on.
TgResult tg_group_unload(struct TgEngine engine, const char *group);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
