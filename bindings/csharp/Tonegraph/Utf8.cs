#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tonegraph
{
    /// <summary>A string as the library takes it. It is not on the managed heap, so a call leaves no garbage.</summary>
    internal readonly unsafe struct Utf8 : IDisposable
    {
        private readonly IntPtr memory;

        public Utf8(string? text)
        {
            if (text != null && text.IndexOf('\0') >= 0)
            {
                throw new ArgumentException("The text has a zero in it, which would cut it short.", nameof(text));
            }
            memory = text == null ? IntPtr.Zero : Marshal.StringToCoTaskMemUTF8(text);
        }

        public static implicit operator byte*(Utf8 text) => (byte*)text.memory;

        public static string? Read(byte* text) => text == null ? null : Marshal.PtrToStringUTF8((IntPtr)text);

        public void Dispose() => Marshal.FreeCoTaskMem(memory);
    }
}
