#nullable enable
using System;
using Tonegraph.Native;
using static Tonegraph.Native.Calls;
using static Tonegraph.TonegraphException;

namespace Tonegraph
{
    /// <summary>A scene, a folder of definitions or a bank that has been read and checked.</summary>
    public sealed unsafe class Project : IDisposable
    {
        private Project(TgLoader loader, string path)
        {
            using var name = new Utf8(path);
            TgProject handle;
            Check(tg_project_open(loader, name, 0, &handle));
            Handle = handle;
        }

        /// <summary>For <see cref="Calls"/>.</summary>
        public TgProject Handle { get; }

        /// <summary>Reads one from the disk.</summary>
        public static Project Open(string path) => new Project(default, path);

        /// <summary>Reads a bank or a scene that the game's engine has loaded. Its name must end as its file's does.</summary>
        public static Project FromBytes(string name, ReadOnlySpan<byte> content)
        {
            TgLoader loader;
            Check(tg_loader_new(&loader));
            try
            {
                using var path = new Utf8(name);
                fixed (byte* bytes = content)
                {
                    Check(tg_loader_embed(loader, path, bytes, (nuint)content.Length));
                }
                return new Project(loader, name);
            }
            finally
            {
                tg_loader_free(loader);
            }
        }

        /// <summary>Frees it. An engine that has loaded it plays on.</summary>
        public void Dispose() => tg_project_free(Handle);
    }
}
