#nullable enable
using System;
using static Instep.Native;

namespace Instep
{
    /// <summary>A deterministic world. An exception in a method counts as a failure of that callback.</summary>
    public abstract class World
    {
        /// <summary>The game that this is a world of.</summary>
        public abstract Game Game { get; }

        /// <summary>Plays one frame. It must accept any input.</summary>
        public abstract void Step(in Frame frame, Call call);

        /// <summary>Writes the whole state.</summary>
        public abstract void Save(Call call);

        /// <summary>Replaces the state with one that Save wrote, perhaps on another machine.</summary>
        public abstract void Load(ReadOnlySpan<byte> state);

        /// <summary>Puts the world at tick 0. By default it is taken as it is.</summary>
        public virtual void Start(ref Start start) { }

        /// <summary>How the match ended, in a few words, or null while it goes on.</summary>
        public virtual string? Outcome => null;

        /// <summary>Whether a request to pause is granted now.</summary>
        public virtual bool MayPause => true;
    }

    /// <summary>For a world whose saved bytes are not fit to be hashed.</summary>
    public interface IHash
    {
        /// <summary>Writes the bytes to hash.</summary>
        void Hash(Call call);
    }

    /// <summary>For a world whose differences are named by field.</summary>
    public interface IDescribe
    {
        /// <summary>Lists the fields of a state that Save wrote.</summary>
        void Describe(ReadOnlySpan<byte> state, Call call);
    }

    /// <summary>For a world that has a bot.</summary>
    public interface IBot
    {
        /// <summary>Writes the next input of a seat, without changing the world.</summary>
        void Bot(uint seat, ulong random, Call call);
    }

    public unsafe ref partial struct Frame
    {
        /// <summary>The input of a seat.</summary>
        public readonly ReadOnlySpan<byte> Input(int seat) => Inputs[Checked(seat)].Span;

        /// <summary>Whether the choice of a seat's player arrives in this frame.</summary>
        public readonly bool TryGetChoice(int seat, out ReadOnlySpan<byte> choice)
        {
            choice = Choices[Checked(seat)].Span;
            return Choices[seat].Data != null;
        }

        readonly int Checked(int seat) =>
            (uint)seat < SeatCount ? seat : throw new ArgumentOutOfRangeException(nameof(seat));
    }

    /// <summary>A callback in progress. Misusing it makes the callback fail.</summary>
    public readonly unsafe ref struct Call
    {
        readonly IntPtr call;

        internal Call(IntPtr call) => this.call = call;

        /// <summary>In Save, Hash or Bot: appends bytes.</summary>
        public void Write(ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = bytes) instep_write(call, data, (nuint)bytes.Length);
        }

        /// <summary>In Step: reports a cue for sound or effects.</summary>
        public void Cue(ReadOnlySpan<byte> cue)
        {
            fixed (byte* data = cue) instep_cue(call, data, (nuint)cue.Length);
        }

        /// <summary>In Describe: adds an integer. In a list, the name is null.</summary>
        public void Field(string? name, long value)
        {
            using var copies = new Arguments();
            instep_field_int(call, copies.Utf8(name), value);
        }

        /// <summary>In Describe: adds a float.</summary>
        public void Field(string? name, double value)
        {
            using var copies = new Arguments();
            instep_field_float(call, copies.Utf8(name), value);
        }

        /// <summary>In Describe: adds text.</summary>
        public void Field(string? name, string value)
        {
            using var copies = new Arguments();
            instep_field_text(call, copies.Utf8(name), copies.Utf8(value));
        }

        /// <summary>In Describe: begins a record, until End.</summary>
        public void Record(string? name)
        {
            using var copies = new Arguments();
            instep_field_record(call, copies.Utf8(name));
        }

        /// <summary>In Describe: begins a list, until End.</summary>
        public void List(string? name)
        {
            using var copies = new Arguments();
            instep_field_list(call, copies.Utf8(name));
        }

        /// <summary>In Describe: ends the innermost record or list.</summary>
        public void End() => instep_field_end(call);
    }
}
