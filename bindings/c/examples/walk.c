// Walks past a humming machine, and prints what happens. It takes the path of `walk.toml`.

#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include <tonegraph.h>

static void check(TgResult result) {
    if (result != TG_RESULT_OK) {
        fprintf(stderr, "%s\n", tg_last_error());
        exit(1);
    }
}

static void print_events(TgEngine engine) {
    TgEvent event = {.size = sizeof event};
    while (tg_poll_event(engine, &event) == TG_RESULT_OK && event.kind) {
        puts(event.json);
    }
}

int main(int count, char **arguments) {
    TgSettings settings = {.size = sizeof settings};
    check(tg_project_open((TgLoader){0}, count > 1 ? arguments[1] : "walk.toml", 0, &settings.project));
    TgEngine engine;
    check(tg_engine_new_live(&settings, &engine));
    check(tg_project_free(settings.project));

    TgPose machine = {.size = sizeof machine, .at = {0, 0, -3}};
    TgPlayOptions options = {.size = sizeof options, .pose = &machine};
    check(tg_play(engine, "machine", &options, NULL));

    for (int frame = 0; frame < 120; frame++) {
        TgPose listener = {.size = sizeof listener, .at = {(float)frame / 10 - 6, 0, 0}};
        check(tg_listener_move(engine, NULL, &listener));
        print_events(engine);
        thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }
    check(tg_engine_free(engine));
    return 0;
}
