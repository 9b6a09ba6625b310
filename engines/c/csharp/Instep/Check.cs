#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>The determinism check, as in InstepCheck. All fields have defaults.</summary>
    public sealed class Check
    {
        /// <summary>The setup of the matches that the check makes up.</summary>
        public byte[]? Setup;
        /// <summary>The paths of replays to check.</summary>
        public string[]? Replays;
        /// <summary>A program that reaches this check. In an editor, name a small console program.</summary>
        public string[]? SecondProcess;
        /// <summary>The same for another build to compare with.</summary>
        public string[]? Against;
        /// <summary>The folder for shrunk replays.</summary>
        public string? SaveIn;
        /// <summary>The first seed.</summary>
        public uint FirstSeed;
        /// <summary>How many seeds are played. Default 8.</summary>
        public uint SeedCount;
        /// <summary>The seats of every match.</summary>
        public uint SeatCount;
        /// <summary>Where a match stops. Default 100000.</summary>
        public uint MaxTicks;
        /// <summary>About how many seconds it takes. Default: 60, or no limit with seeds or replays.</summary>
        public ulong BudgetSeconds;

        internal unsafe NativeCheck ToNative(GCHandle factory, Arguments copies) => new NativeCheck
        {
            Size = (nuint)sizeof(NativeCheck),
            Setup = copies.Bytes(Setup),
            Replays = copies.Texts(Replays),
            SecondProcess = copies.Texts(SecondProcess),
            Against = copies.Texts(Against),
            SaveIn = copies.Text(SaveIn),
            FirstSeed = FirstSeed,
            SeedCount = SeedCount,
            SeatCount = SeatCount,
            MaxTicks = MaxTicks,
            BudgetSeconds = BudgetSeconds,
            Create = Callbacks.Create,
            Destroy = Callbacks.Destroy,
            Context = (void*)GCHandle.ToIntPtr(factory),
        };

        /// <summary>
        /// Says whether the worlds of `create` pass. They are played on several threads. In the
        /// second process, this exits without returning.
        /// </summary>
        public unsafe bool Run(Func<World> create, out string report)
        {
            using var copies = new Arguments();
            var sample = create();
            var game = sample.Game.ToNative(sample, copies);
            var factory = GCHandle.Alloc(create);
            try
            {
                var check = ToNative(factory, copies);
                Text text;
                var passed = Native.Must(Native.instep_check(&game, &check, &text));
                report = text.ToString();
                return passed;
            }
            finally { factory.Free(); }
        }
    }
}
