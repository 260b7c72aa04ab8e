// A pulled engine from C++, with an audio thread and several game threads.

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <tonegraph.h>

namespace {

void require(bool holds, const std::string &what) {
    if (!holds) {
        std::cerr << "It is not so that " << what << ". The last error was: " << tg_last_error() << '\n';
        std::exit(1);
    }
}

void ok(TgResult result) {
    require(result == TG_RESULT_OK, "a call succeeds");
}

template <typename Struct> Struct sized() {
    Struct value{};
    value.size = sizeof value;
    return value;
}

TgEngine pulled_engine() {
    const std::string text = "engine = { output = 'mono', limiter = false }\n"
                             "sound = [{ name = 'tone', source = { kind = 'sine', gain_db = -40 } }]\n"
                             "node = [{ name = 'microphone', kind = 'input', layout = 'mono' }]\n"
                             "edge = [{ from = 'microphone', to = 'out' }]\n";
    TgLoader loader{};
    ok(tg_loader_new(&loader));
    ok(tg_loader_embed(loader, "game.toml", text.data(), text.size()));
    auto settings = sized<TgSettings>();
    ok(tg_project_open(loader, "game.toml", 0, &settings.project));
    TgEngine engine{};
    ok(tg_engine_new_pulled(&settings, &engine));
    ok(tg_project_free(settings.project));
    ok(tg_loader_free(loader));
    return engine;
}

void the_input_reaches_the_graph() {
    const TgEngine engine = pulled_engine();
    const std::vector<float> input(4800, 0.25F);
    std::vector<float> output(input.size());
    ok(tg_render_with_input(engine, input.data(), 1, output.data(), output.size()));
    require(std::abs(output.back() - 0.25F) < 1e-6F, "the input is heard");
    ok(tg_engine_free(engine));
}

void play_and_stop(TgEngine engine, int times) {
    for (int time = 0; time < times; time++) {
        auto pose = sized<TgPose>();
        pose.at.z = -2;
        auto options = sized<TgPlayOptions>();
        ok(tg_emitter_add(engine, &pose, &options.emitter));
        ok(tg_play(engine, "tone", &options, nullptr));
        ok(tg_bus_set_gain(engine, "sfx", static_cast<float>(-time), 0));
        ok(tg_emitter_remove(engine, options.emitter));
    }
}

void threads_play_at_once_until_the_engine_is_freed_under_its_callback() {
    constexpr int thread_count = 4;
    constexpr int plays_each = 50;
    const TgEngine engine = pulled_engine();
    std::atomic<TgResult> last_render{TG_RESULT_OK};
    std::thread audio([&] {
        std::array<float, 256> samples{};
        while (last_render == TG_RESULT_OK) {
            last_render = tg_render(engine, samples.data(), samples.size());
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    std::array<std::thread, thread_count> games;
    for (auto &game : games) {
        game = std::thread(play_and_stop, engine, plays_each);
    }
    for (auto &game : games) {
        game.join();
    }

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    for (int ended = 0; ended < thread_count * plays_each;) {
        require(std::chrono::steady_clock::now() < deadline, "every play ends");
        auto event = sized<TgEvent>();
        ok(tg_poll_event(engine, &event));
        const std::string kind = event.kind ? event.kind : "";
        ended += kind == "stopped" || kind == "refused";
    }
    ok(tg_engine_free(engine));
    audio.join();
    require(last_render == TG_RESULT_STALE_HANDLE, "the callback is told that the engine has gone");
}

} // namespace

int main() {
    the_input_reaches_the_graph();
    threads_play_at_once_until_the_engine_is_freed_under_its_callback();
    std::cout << "The C++ tests have passed.\n";
}
