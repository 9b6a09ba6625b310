#nullable enable
using System;
using static Instep.Native;

namespace Instep
{
    /// <summary>A replay that plays in a world. Dispose it: it has no finalizer.</summary>
    public sealed unsafe class Replay : IDisposable
    {
        readonly IntPtr handle;
        Loan? loan;

        /// <summary>Opens a replay, and takes the world to its first tick.</summary>
        public Replay(World world, string path)
        {
            using var copies = new Arguments();
            var game = world.Game.ToNative(world, copies);
            var file = copies.Utf8(path);
            loan = new Loan(world);
            IntPtr opened;
            var result = instep_replay_open(&game, (void*)loan.Pointer, file, &opened);
            if (result < 0) loan.Dispose();
            Must(result);
            handle = opened;
        }

        /// <summary>Plays a whole replay, and says whether it is whole and has its recorded hashes.</summary>
        public static bool Verify(World world, string path, out string verdict) =>
            Examine(world, path, isReport: false, out verdict);

        /// <summary>The finding of a desync report, and each difference in it.</summary>
        public static string ReadReport(World world, string path)
        {
            Examine(world, path, isReport: true, out var text);
            return text;
        }

        static bool Examine(World world, string path, bool isReport, out string words)
        {
            using var copies = new Arguments();
            using var loan = new Loan(world);
            var game = world.Game.ToNative(world, copies);
            Text text;
            var answer = Must(isReport
                ? instep_read_report(&game, (void*)loan.Pointer, copies.Utf8(path), &text)
                : instep_replay_verify(&game, (void*)loan.Pointer, copies.Utf8(path), &text));
            words = text.ToString();
            return answer;
        }

        /// <summary>Plays the next frame. False at the end.</summary>
        public bool Step() => Must(instep_replay_step(handle));

        /// <summary>Takes the next cue of the last step. It lasts until the next call.</summary>
        public bool PollCue(out Bytes cue)
        {
            Bytes found;
            var isFound = Must(instep_replay_poll_cue(handle, &found));
            cue = found;
            return isFound;
        }

        /// <summary>Goes to a tick, or to the nearest one that the replay holds.</summary>
        public void Seek(uint tick) => Must(instep_replay_seek(handle, tick));

        /// <summary>What the replay holds, and where its world is.</summary>
        public ReplayInfo Info()
        {
            var info = new ReplayInfo { Size = (nuint)sizeof(ReplayInfo) };
            Must(instep_replay_info(handle, &info));
            return info;
        }

        /// <summary>Closes the replay, unless it is closed.</summary>
        public void Dispose()
        {
            if (loan == null) return;
            Must(instep_replay_close(handle));
            loan.Dispose();
            loan = null;
        }
    }
}
