#nullable enable
using System;
using Tonegraph.Native;

namespace Tonegraph
{
    /// <summary>A call has failed, and has changed nothing.</summary>
    public sealed class TonegraphException : Exception
    {
        private TonegraphException(TgResult kind, string? message) : base(message)
        {
            Kind = kind;
        }

        /// <summary>What kind of fault it is.</summary>
        public TgResult Kind { get; }

        /// <summary>Throws unless one of <see cref="Calls"/> has succeeded.</summary>
        public static unsafe void Check(TgResult result)
        {
            if (result != TgResult.Ok)
            {
                throw new TonegraphException(result, Utf8.Read(Calls.tg_last_error()));
            }
        }
    }
}
