#nullable enable
using Tonegraph.Native;

namespace Tonegraph
{
    /// <summary>What an engine is made with. What is not set is as in the project, or else has its default.</summary>
    public sealed unsafe class Settings
    {
        internal delegate TgResult Maker(TgSettings* settings, TgEngine* engine);

        /// <summary>A project that it loads before its clock starts.</summary>
        public Project? Project { get; set; }

        /// <summary>Frames a second.</summary>
        public uint SampleRate { get; set; }

        /// <summary>"stereo", "headphones", "5.1" or any other of a scene's outputs.</summary>
        public string? Output { get; set; }

        /// <summary>The locale that it starts in, such as "fr-CA".</summary>
        public string? Locale { get; set; }

        /// <summary>The file of the player's preferences.</summary>
        public string? Preferences { get; set; }

        /// <summary>A file to record its whole run to.</summary>
        public string? Capture { get; set; }

        internal TgEngine Make(Maker make)
        {
            using var output = new Utf8(Output);
            using var locale = new Utf8(Locale);
            using var preferences = new Utf8(Preferences);
            using var capture = new Utf8(Capture);
            var settings = new TgSettings
            {
                size = (uint)sizeof(TgSettings),
                project = Project?.Handle ?? default,
                sample_rate = SampleRate,
                output = output,
                locale = locale,
                preferences = preferences,
                capture = capture,
            };
            TgEngine engine;
            TonegraphException.Check(make(&settings, &engine));
            return engine;
        }
    }
}
