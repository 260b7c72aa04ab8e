#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nThe last error was: %s\n", file, line, condition, tg_last_error());
        exit(1);
    }
}

void check_near(double value, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance)) {
        fprintf(stderr, "%s:%d: %g is not within %g of %g\n", file, line, value, tolerance, expected);
        exit(1);
    }
}

bool contains(const char *text, const char *words) {
    return text && strstr(text, words);
}

TgLoader new_loader(void) {
    TgLoader loader;
    OK(tg_loader_new(&loader));
    return loader;
}

TgEngine engine_of_file(TgLoader loader, const char *path) {
    TgSettings settings = {.size = sizeof settings};
    OK(tg_project_open(loader, path, 0, &settings.project));
    TgEngine engine;
    OK(tg_engine_new_offline(&settings, &engine));
    OK(tg_project_free(settings.project));
    OK(tg_loader_free(loader));
    return engine;
}

TgEngine engine_of(TgLoader loader, const char *text) {
    OK(tg_loader_embed(loader, "game.toml", text, strlen(text)));
    return engine_of_file(loader, "game.toml");
}

double amplitude(TgEngine engine) {
    enum { FRAMES = 4800 };
    float samples[FRAMES];
    for (int tenth = 0; tenth < 3; tenth++) {
        OK(tg_render_offline(engine, samples, FRAMES));
    }
    double power = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        power += samples[frame] * samples[frame];
    }
    return sqrt(2 * power / FRAMES);
}

bool find_event(TgEngine engine, const char *kind, TgEvent *event) {
    event->size = sizeof *event;
    do {
        OK(tg_poll_event(engine, event));
    } while (event->kind && strcmp(event->kind, kind) != 0);
    return event->kind != NULL;
}
