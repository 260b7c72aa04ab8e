#nullable enable
using Tonegraph.Native;
using static Tonegraph.Native.Calls;
using static Tonegraph.TonegraphException;

namespace Tonegraph
{
    /// <summary>One play. Once that has ended, calls on it do nothing. A time of 0 is the default, which doesn't click.</summary>
    public readonly unsafe struct Voice
    {
        private readonly TgEngine engine;

        internal Voice(TgEngine engine, TgVoice handle)
        {
            this.engine = engine;
            Handle = handle;
        }

        /// <summary>For <see cref="Calls"/>.</summary>
        public TgVoice Handle { get; }

        /// <summary>The number of the play, by which an engine's plays are compared.</summary>
        public ulong Number => Handle.number;

        /// <summary>What it is doing.</summary>
        public TgPlayState State => Status().state;

        /// <summary>Its place on its timeline.</summary>
        public double PositionS => Status().position_s;

        /// <summary>Fades it out and ends it.</summary>
        public void Stop(double fadeS = 0) => Check(tg_voice_stop(engine, Handle, fadeS));

        /// <summary>Fades it out and stops its clock.</summary>
        public void Pause(double fadeS = 0) => Check(tg_voice_pause(engine, Handle, fadeS));

        /// <summary>Fades it back in.</summary>
        public void Resume(double fadeS = 0) => Check(tg_voice_resume(engine, Handle, fadeS));

        /// <summary>Moves it along its timeline.</summary>
        public void Seek(double positionS) => Check(tg_voice_seek(engine, Handle, positionS));

        /// <summary>Tweens its "gain_db", "pitch", "pan" or "tempo", or a key that its sound exposes.</summary>
        public void Set(string key, float value, double overS = 0)
        {
            using var name = new Utf8(key);
            Check(tg_voice_set(engine, Handle, name, value, overS));
        }

        /// <summary>Says why it is as loud as it is, or what dropped it.</summary>
        public string Explain()
        {
            byte* explanation;
            Check(tg_explain(engine, Handle, &explanation));
            return Utf8.Read(explanation)!;
        }

        private TgVoiceStatus Status()
        {
            var status = new TgVoiceStatus { size = (uint)sizeof(TgVoiceStatus) };
            Check(tg_voice_status(engine, Handle, &status));
            return status;
        }
    }
}
