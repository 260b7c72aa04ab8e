#nullable enable
using Tonegraph.Native;
using static Tonegraph.Native.Calls;
using static Tonegraph.TonegraphException;

namespace Tonegraph
{
    /// <summary>Something that sounds can attach to.</summary>
    public readonly unsafe struct Emitter
    {
        private readonly TgEngine engine;

        internal Emitter(TgEngine engine, TgEmitter handle)
        {
            this.engine = engine;
            Handle = handle;
        }

        /// <summary>For <see cref="Calls"/>.</summary>
        public TgEmitter Handle { get; }

        /// <summary>Moves it, and all that plays on it.</summary>
        public void Move(Pose pose)
        {
            var native = pose.ToNative();
            Check(tg_emitter_move(engine, Handle, &native));
        }

        /// <summary>Sets its occlusion, from 0 to 1, or with null leaves that to the world again.</summary>
        public void Occlude(float? occlusion) => Check(tg_emitter_occlude(engine, Handle, occlusion ?? -1));

        /// <summary>Removes it. Its loops are stopped, and its one-shots play out.</summary>
        public void Remove() => Check(tg_emitter_remove(engine, Handle));
    }
}
