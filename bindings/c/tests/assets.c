// File callbacks and banks. The files are in the folder `files`, which has `beep.wav`, `sounds.toml` and `sounds.bank`.

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

typedef struct {
    atomic_int open_files;
    atomic_int releases;
    bool fails_to_read;
} Store;

static void *open_file(void *user, const char *path, uint64_t *length) {
    char whole_path[256];
    snprintf(whole_path, sizeof whole_path, "files/%s", path);
    FILE *file = fopen(whole_path, "rb");
    if (file) {
        fseek(file, 0, SEEK_END);
        *length = (uint64_t)ftell(file);
        ((Store *)user)->open_files++;
    }
    return file;
}

static int64_t read_file(void *user, void *file, uint64_t offset, void *buffer, size_t count) {
    if (((Store *)user)->fails_to_read || fseek(file, (long)offset, SEEK_SET) != 0) {
        return -1;
    }
    return (int64_t)fread(buffer, 1, count, file);
}

static void close_file(void *user, void *file) {
    fclose(file);
    ((Store *)user)->open_files--;
}

static void list_folder(void *user, const char *folder, void *names) {
    (void)user;
    if (strcmp(folder, "") == 0) {
        tg_names_add(names, "beep.wav");
        tg_names_add(names, "sounds.toml");
    }
}

static void release_store(void *user) {
    ((Store *)user)->releases++;
}

static TgLoader loader_of(Store *store) {
    TgFiles files = {sizeof files, store, open_file, read_file, close_file, list_folder, release_store};
    TgLoader loader = new_loader();
    OK(tg_loader_mount(loader, "pak", &files));
    return loader;
}

// `beep.wav` is a sine of amplitude 0.1, which the project has as a clip in a group and as a stream.
static void a_project_is_read_through_callbacks(const char *path) {
    Store store = {0};
    TgEngine engine = engine_of_file(loader_of(&store), path);
    OK(tg_play(engine, "streamed", NULL, NULL));
    NEAR(amplitude(engine), 0.1, 0.001);
    OK(tg_bus_stop(engine, "sfx", 0));
    OK(tg_group_load(engine, "late"));
    OK(tg_play(engine, "loaded", NULL, NULL));
    NEAR(amplitude(engine), 0.1, 0.001);
    OK(tg_engine_free(engine));
    CHECK(store.open_files == 0 && store.releases == 1);
}

static void a_read_that_fails_is_reported(void) {
    Store store = {.fails_to_read = true};
    TgLoader loader = loader_of(&store);
    TgProject project;
    FAILS(tg_project_open(loader, "pak/sounds.toml", 0, &project), IO, "`read` has failed");
    OK(tg_loader_free(loader));
    CHECK(store.open_files == 0 && store.releases == 1);
}

static void a_bank_is_loaded_and_unloaded(void) {
    TgEngine engine = engine_of(new_loader(), MONO);
    TgProject bank;
    OK(tg_project_open((TgLoader){0}, "files/sounds.bank", 0, &bank));
    OK(tg_load(engine, bank));
    OK(tg_play(engine, "streamed", NULL, NULL));
    NEAR(amplitude(engine), 0.1, 0.001);
    OK(tg_unload(engine, bank));
    FAILS(tg_play(engine, "streamed", NULL, NULL), UNKNOWN_NAME, "streamed");
    OK(tg_project_free(bank));
    OK(tg_engine_free(engine));
}

void test_assets(void) {
    a_project_is_read_through_callbacks("pak/sounds.toml");
    a_project_is_read_through_callbacks("pak");
    a_project_is_read_through_callbacks("pak/sounds.bank");
    a_read_that_fails_is_reported();
    a_bank_is_loaded_and_unloaded();
}
