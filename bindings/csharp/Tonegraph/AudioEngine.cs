#nullable enable
using System;
using System.Numerics;
using Tonegraph.Native;
using static Tonegraph.Native.Calls;
using static Tonegraph.TonegraphException;

namespace Tonegraph
{
    /// <summary>An engine, which any thread may call. It plays until it is disposed of.</summary>
    public sealed unsafe class AudioEngine : IDisposable
    {
        // They are made once, so that a play leaves no garbage.
        private static readonly PlayOptions.Starter StartPlay =
            (engine, sound, _, options, voice) => tg_play(engine, sound, options, voice);
        private static readonly PlayOptions.Starter StartLine = tg_say;
        private static readonly PlayOptions.Starter StartStinger = tg_stinger;

        private AudioEngine(Settings? settings, Settings.Maker make)
        {
            Handle = (settings ?? new Settings()).Make(make);
        }

        /// <summary>For <see cref="Calls"/>, which has all that this class leaves out.</summary>
        public TgEngine Handle { get; }

        /// <summary>One that plays on a sound card.</summary>
        public static AudioEngine Live(Settings? settings = null) => new AudioEngine(settings, tg_engine_new_live);

        /// <summary>One for an audio callback of your own, which calls <see cref="Render"/>.</summary>
        public static AudioEngine Pulled(Settings? settings = null) => new AudioEngine(settings, tg_engine_new_pulled);

        /// <summary>One whose clock moves only in <see cref="RenderOffline"/>.</summary>
        public static AudioEngine Offline(Settings? settings = null) => new AudioEngine(settings, tg_engine_new_offline);

        /// <summary>Fills a buffer with a pulled engine's next interleaved frames, or with silence if it fails. It never throws.</summary>
        public TgResult Render(Span<float> samples)
        {
            fixed (float* first = samples)
            {
                return tg_render(Handle, first, (nuint)samples.Length);
            }
        }

        /// <summary>Fills a buffer with an offline engine's next interleaved frames.</summary>
        public void RenderOffline(Span<float> samples)
        {
            fixed (float* first = samples)
            {
                Check(tg_render_offline(Handle, first, (nuint)samples.Length));
            }
        }

        /// <summary>Adds a project's definitions, and loads the clips that are in no group.</summary>
        public void Load(Project project) => Check(tg_load(Handle, project.Handle));

        /// <summary>Takes out what <see cref="Load"/> added.</summary>
        public void Unload(Project project) => Check(tg_unload(Handle, project.Handle));

        /// <summary>Plays a sound.</summary>
        public Voice Play(string sound, PlayOptions options = default) => options.Start(StartPlay, Handle, sound, null);

        /// <summary>Queues a line of dialogue, whose priority is "low", "normal", "high" or "critical".</summary>
        public Voice Say(string sound, string priority = "normal", PlayOptions options = default) =>
            options.Start(StartLine, Handle, sound, priority);

        /// <summary>Plays a sound over the music, on its next "beat", "bar" or "marker".</summary>
        public Voice Stinger(string sound, string on = "beat", PlayOptions options = default) =>
            options.Start(StartStinger, Handle, sound, on);

        /// <summary>Adds something that sounds can attach to.</summary>
        public Emitter AddEmitter(Pose pose)
        {
            var native = pose.ToNative();
            TgEmitter emitter;
            Check(tg_emitter_add(Handle, &native, &emitter));
            return new Emitter(Handle, emitter);
        }

        /// <summary>Moves the main listener, or the one of a name, which is added if need be.</summary>
        public void MoveListener(Pose pose, string? name = null)
        {
            using var listener = new Utf8(name);
            var native = pose.ToNative();
            Check(tg_listener_move(Handle, listener, &native));
        }

        /// <summary>Adds triangles that sound goes through, round and off, with three indices for each.</summary>
        public void AddMesh(string name, ReadOnlySpan<Vector3> vertices, ReadOnlySpan<int> indices, string? material = null)
        {
            if (indices.Length % 3 != 0)
            {
                throw new ArgumentException("Each triangle needs three indices.", nameof(indices));
            }
            using var meshName = new Utf8(name);
            using var materialName = new Utf8(material);
            fixed (Vector3* firstVertex = vertices)
            fixed (int* firstIndex = indices)
            {
                var mesh = new TgMesh
                {
                    size = (uint)sizeof(TgMesh),
                    name = meshName,
                    material = materialName,
                    vertices = (TgVector*)firstVertex,
                    vertex_count = (nuint)vertices.Length,
                    indices = (uint*)firstIndex,
                    triangle_count = (nuint)(indices.Length / 3),
                };
                Check(tg_mesh_add(Handle, &mesh));
            }
        }

        /// <summary>Sets a game parameter, for one emitter or for all that have no value of their own.</summary>
        public void SetParameter(string name, float value, Emitter emitter = default)
        {
            using var parameter = new Utf8(name);
            Check(tg_parameter_set(Handle, parameter, value, emitter.Handle));
        }

        /// <summary>Sets the game's state, which picks a playlist.</summary>
        public void SetState(string state)
        {
            using var name = new Utf8(state);
            Check(tg_set_state(Handle, name));
        }

        /// <summary>Sets the player's slider for a bus, from 0 to 1.</summary>
        public void SetVolume(string bus, float slider)
        {
            using var name = new Utf8(bus);
            Check(tg_bus_set_volume(Handle, name, slider));
        }

        /// <summary>The oldest event that has yet to be seen, or null.</summary>
        public AudioEvent? PollEvent()
        {
            var polled = new TgEvent { size = (uint)sizeof(TgEvent) };
            Check(tg_poll_event(Handle, &polled));
            return polled.kind == null ? null : new AudioEvent(Handle, polled);
        }

        /// <summary>Runs any script command, or answers a question: try "help".</summary>
        public string Console(string line)
        {
            using var text = new Utf8(line);
            byte* answer;
            Check(tg_console(Handle, text, &answer));
            return Utf8.Read(answer)!;
        }

        /// <summary>Serves the inspector on a port of 127.0.0.1, or with 0 on any that is free, and returns its address.</summary>
        public string StartInspector(ushort port = 0, bool allowsSaving = false)
        {
            byte* url;
            Check(tg_inspector_start(Handle, port, &url));
            var address = Utf8.Read(url)!;
            Check(tg_inspector_allow_saving(Handle, allowsSaving ? 1 : 0));
            return address;
        }

        /// <summary>What a game saves of its sound, as text for its own save file.</summary>
        public string Save()
        {
            byte* saved;
            Check(tg_save(Handle, &saved));
            return Utf8.Read(saved)!;
        }

        /// <summary>Fades into a saved game, and returns a sentence for each thing that the project no longer has.</summary>
        public string[] Restore(string saved)
        {
            using var text = new Utf8(saved);
            byte* missing;
            Check(tg_restore(Handle, text, &missing));
            return Utf8.Read(missing)!.Split('\n', StringSplitOptions.RemoveEmptyEntries);
        }

        /// <summary>Ends the capture, and throws unless all of it was written.</summary>
        public void FinishCapture() => Check(tg_finish_capture(Handle));

        /// <summary>Frees it, and ends its threads.</summary>
        public void Dispose() => tg_engine_free(Handle);
    }
}
