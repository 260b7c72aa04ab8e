#nullable enable
using Tonegraph.Native;

namespace Tonegraph
{
    /// <summary>How a sound is played.</summary>
    public struct PlayOptions
    {
        /// <summary>On top of its sound's.</summary>
        public float GainDb { get; set; }

        /// <summary>A factor on its sound's.</summary>
        public float? Pitch { get; set; }

        /// <summary>Whether it repeats, even if its sound is no loop.</summary>
        public bool Loop { get; set; }

        /// <summary>For how many seconds it fades in.</summary>
        public double FadeInS { get; set; }

        /// <summary>In place of its sound's.</summary>
        public string? Bus { get; set; }

        /// <summary>What it is attached to.</summary>
        public Emitter Emitter { get; set; }

        /// <summary>The place of a sound that has no emitter.</summary>
        public Pose? Pose { get; set; }

        internal unsafe delegate TgResult Starter(TgEngine engine, byte* sound, byte* word, TgPlayOptions* options, TgVoice* voice);

        /// <summary><paramref name="word"/> is a line's priority, or what a stinger waits for.</summary>
        internal unsafe Voice Start(Starter start, TgEngine engine, string sound, string? word)
        {
            using var name = new Utf8(sound);
            using var choice = new Utf8(word);
            using var bus = new Utf8(Bus);
            var pose = Pose.GetValueOrDefault().ToNative();
            var options = new TgPlayOptions
            {
                size = (uint)sizeof(TgPlayOptions),
                flags = Loop ? Calls.TG_PLAY_LOOP : 0,
                gain_db = GainDb,
                pitch = Pitch.GetValueOrDefault(),
                fade_in_s = FadeInS,
                bus = bus,
                emitter = Emitter.Handle,
                pose = Pose == null ? null : &pose,
            };
            TgVoice voice;
            TonegraphException.Check(start(engine, name, choice, &options, &voice));
            return new Voice(engine, voice);
        }
    }
}
