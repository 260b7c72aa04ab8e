#pragma once

#include <stdbool.h>

#include <tonegraph.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == TG_RESULT_OK)
#define NEAR(value, expected, tolerance) check_near((value), (expected), (tolerance), __FILE__, __LINE__)
// The call fails in this way, with these words in its message.
#define FAILS(call, kind, words) CHECK((call) == TG_RESULT_##kind && contains(tg_last_error(), (words)))

// The head of a project whose samples can be worked out: one channel, and a 1 kHz sine of amplitude 1 named `tone`.
#define MONO                                                                                                           \
    "engine = { output = 'mono', limiter = false }\n"                                                                  \
    "[[sound]]\n"                                                                                                      \
    "name = 'tone'\n"                                                                                                  \
    "source = { kind = 'sine', frequency_hz = 1000 }\n"                                                                \
    "air_absorption = 0\n"

void check(bool holds, const char *condition, const char *file, int line);
void check_near(double value, double expected, double tolerance, const char *file, int line);
bool contains(const char *text, const char *words);

TgLoader new_loader(void);
// An offline engine with a project loaded. It frees the loader.
TgEngine engine_of_file(TgLoader loader, const char *path);
TgEngine engine_of(TgLoader loader, const char *text);

// Renders 0.3 s of a mono engine, and gives the amplitude of a sine in the last 0.1 s.
double amplitude(TgEngine engine);
// Polls up to the next event of a kind, and says whether there was one.
bool find_event(TgEngine engine, const char *kind, TgEvent *event);

void test_assets(void);
void test_errors(void);
void test_game(void);
void test_nodes(void);
void test_world(void);
