#nullable enable
using Tonegraph.Native;

namespace Tonegraph
{
    /// <summary>Something that has happened.</summary>
    public sealed unsafe class AudioEvent
    {
        internal AudioEvent(TgEngine engine, TgEvent polled)
        {
            Kind = Utf8.Read(polled.kind)!;
            Frame = polled.frame;
            Voice = polled.voice.engine == 0 ? (Voice?)null : new Voice(engine, polled.voice);
            Json = Utf8.Read(polled.json)!;
            Sound = Field("sound");
            Name = Field("name");
            Text = Field("text");
        }

        /// <summary>Such as "started", "stopped", "beat", "marker" or "subtitle".</summary>
        public string Kind { get; }

        /// <summary>When it happened, by the engine's clock.</summary>
        public ulong Frame { get; }

        /// <summary>The play that it is about.</summary>
        public Voice? Voice { get; }

        /// <summary>That play's sound.</summary>
        public string? Sound { get; }

        /// <summary>A marker's name.</summary>
        public string? Name { get; }

        /// <summary>A subtitle's text.</summary>
        public string? Text { get; }

        /// <summary>All of it, as a JSON object.</summary>
        public string Json { get; }

        private static string? Field(string key)
        {
            using var name = new Utf8(key);
            return Utf8.Read(Calls.tg_event_field(name));
        }
    }
}
