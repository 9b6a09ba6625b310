#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Instep
{
    internal static unsafe partial class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "instep";
#endif

        /// <summary>Throws for an error, and else says whether the answer is 1.</summary>
        internal static bool Must(int result) =>
            result >= 0 ? result > 0 : throw new InstepException((Error)result, LastError);

        internal static string LastError => new Text(instep_last_error()).ToString();
    }

    /// <summary>A call into the library has failed.</summary>
    public sealed class InstepException : Exception
    {
        /// <summary>The kind of failure.</summary>
        public Error Error { get; }

        internal InstepException(Error error, string message) : base(message) => Error = error;
    }

    /// <summary>Bytes that the library lends, until the next call that gives their like.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe ref struct Bytes
    {
        internal readonly void* Data;
        readonly nuint size;

        internal Bytes(void* data, int size)
        {
            Data = data;
            this.size = (nuint)size;
        }

        /// <summary>The bytes, without a copy.</summary>
        public ReadOnlySpan<byte> Span => new ReadOnlySpan<byte>(Data, (int)size);
    }

    /// <summary>Text that the library lends, until the next call that gives its like.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe ref struct Text
    {
        internal readonly byte* Pointer;

        internal Text(byte* pointer) => Pointer = pointer;

        /// <summary>A copy that can be kept.</summary>
        public override string ToString() => Marshal.PtrToStringUTF8((IntPtr)Pointer) ?? "";
    }

    /// <summary>Native copies of the arguments of one call.</summary>
    internal sealed unsafe class Arguments : IDisposable
    {
        readonly List<IntPtr> blocks = new List<IntPtr>();

        internal T* Copy<T>(ReadOnlySpan<T> items) where T : unmanaged
        {
            // Every copy ends with a zeroed item, as C's texts and lists do.
            var block = (T*)Marshal.AllocHGlobal(checked((items.Length + 1) * sizeof(T)));
            blocks.Add((IntPtr)block);
            items.CopyTo(new Span<T>(block, items.Length));
            block[items.Length] = default;
            return block;
        }

        internal Bytes Bytes(byte[]? bytes) => new Bytes(Copy<byte>(bytes), bytes?.Length ?? 0);

        internal byte* Utf8(string? text)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0) throw new InstepException(Error.Argument, "a text holds a NUL");
            return Copy<byte>(Encoding.UTF8.GetBytes(text));
        }

        internal Text Text(string? text) => new Text(Utf8(text));

        internal Text* Texts(string[]? texts) =>
            texts == null ? null : (Text*)Copy<IntPtr>(Array.ConvertAll(texts, text => (IntPtr)Utf8(text)));

        public void Dispose() => blocks.ForEach(Marshal.FreeHGlobal);
    }
}
