// With no arguments it runs the tests. With SCENE, SAMPLES and CAPTURE it renders two seconds of a stereo scene.

#include <stdio.h>

#include "support.h"

static void render(const char *scene, const char *samples_path, const char *capture_path) {
    TgSettings settings = {.size = sizeof settings, .capture = capture_path};
    OK(tg_project_open((TgLoader){0}, scene, 0, &settings.project));
    TgEngine engine;
    OK(tg_engine_new_offline(&settings, &engine));
    FILE *file = fopen(samples_path, "wb");
    CHECK(file != NULL);
    for (int part = 0; part < 100; part++) {
        float samples[2 * 960];
        OK(tg_render_offline(engine, samples, sizeof samples / sizeof *samples));
        CHECK(fwrite(samples, sizeof samples, 1, file) == 1);
    }
    CHECK(fclose(file) == 0);
    OK(tg_finish_capture(engine));
    OK(tg_engine_free(engine));
    OK(tg_project_free(settings.project));
}

int main(int count, char **arguments) {
    if (count == 4) {
        render(arguments[1], arguments[2], arguments[3]);
        return 0;
    }
    test_errors();
    test_game();
    test_world();
    test_nodes();
    test_assets();
    puts("The C tests have passed.");
    return 0;
}
