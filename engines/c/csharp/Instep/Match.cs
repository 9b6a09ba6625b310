#nullable enable
using System;
using System.Collections.Generic;
using static Instep.Native;

namespace Instep
{
    /// <summary>
    /// One peer's part in a match. Each method is the C function of its name, and throws
    /// InstepException where that fails. Close or dispose it: it has no finalizer.
    /// </summary>
    public sealed unsafe class Match : IDisposable
    {
        enum Role { Host, Solo, Join, Spectate }

        readonly IntPtr handle;
        Loan? loan;

        Match(Role role, World world, Hosting? hosting, string? ticket, Options? options)
        {
            using var copies = new Arguments();
            var game = world.Game.ToNative(world, copies);
            var hosted = (hosting ?? new Hosting()).ToNative(copies);
            var own = (options ?? new Options()).ToNative(copies);
            var word = copies.Utf8(ticket);
            loan = new Loan(world);
            var pointer = (void*)loan.Pointer;
            IntPtr opened;
            var result = role switch
            {
                Role.Host => instep_host(&game, pointer, &hosted, &own, &opened),
                Role.Solo => instep_solo(&game, pointer, &hosted, &own, &opened),
                Role.Join => instep_join(&game, pointer, word, &own, &opened),
                _ => instep_spectate(&game, pointer, word, &own, &opened),
            };
            if (result < 0) loan.Dispose();
            Must(result);
            handle = opened;
        }

        /// <summary>Opens a lobby, to which Ticket leads.</summary>
        public static Match Host(World world, Hosting hosting, Options? options = null) =>
            new Match(Role.Host, world, hosting, null, options);

        /// <summary>Starts a match of the local players alone.</summary>
        public static Match Solo(World world, Hosting hosting, Options? options = null) =>
            new Match(Role.Solo, world, hosting, null, options);

        /// <summary>Begins to join a match, or to take back the seat of the same name.</summary>
        public static Match Join(World world, string ticket, Options? options = null) =>
            new Match(Role.Join, world, null, ticket, options);

        /// <summary>Begins to watch a match.</summary>
        public static Match Spectate(World world, string ticket, Options? options = null) =>
            new Match(Role.Spectate, world, null, ticket, options);

        /// <summary>The matches in which a seat may still wait for this user, newest first.</summary>
        public static List<(string Ticket, string Name)> Unfinished(World world, Options? options = null)
        {
            using var copies = new Arguments();
            var game = world.Game.ToNative(world, copies);
            var own = (options ?? new Options()).ToNative(copies);
            var found = new NativeUnfinished { Size = (nuint)sizeof(NativeUnfinished) };
            var all = new List<(string, string)>();
            while (Must(instep_unfinished(&game, &own, (uint)all.Count, &found)))
                all.Add((found.Ticket.ToString(), found.Name.ToString()));
            return all;
        }

        /// <summary>Plays what is due. Call it once a frame. False once it is time to close.</summary>
        public bool Advance() => Must(instep_advance(handle));

        /// <summary>The same, after waiting for something to play.</summary>
        public bool WaitAndAdvance(uint limitMs) => Must(instep_wait_and_advance(handle, limitMs));

        /// <summary>Takes the next event. Its texts and bytes last until the next call.</summary>
        public bool PollEvent(out Event next)
        {
            var found = new Event { Size = (nuint)sizeof(Event) };
            var isFound = Must(instep_poll_event(handle, &found));
            next = found;
            return isFound;
        }

        /// <summary>What a game needs to draw a frame.</summary>
        public Status Status()
        {
            var status = new Status { Size = (nuint)sizeof(Status) };
            Must(instep_status(handle, &status));
            return status;
        }

        /// <summary>How the match and its links are doing. Its texts last until the next call.</summary>
        public Stats Stats()
        {
            var stats = new Stats { Size = (nuint)sizeof(Stats) };
            Must(instep_stats(handle, &stats));
            return stats;
        }

        /// <summary>Who is in a seat, if there is such a seat. Its name lasts until the next call.</summary>
        public bool TryGetSeat(uint number, out Seat seat)
        {
            var found = new Seat { Size = (nuint)sizeof(Seat) };
            var isFound = Must(instep_seat(handle, number, &found));
            seat = found;
            return isFound;
        }

        /// <summary>The ticket that leads to this peer, if it has one.</summary>
        public string? Ticket(bool forWatching = false)
        {
            Text ticket;
            return Must(instep_ticket(handle, forWatching, &ticket)) ? ticket.ToString() : null;
        }

        /// <summary>The setup, once it is here.</summary>
        public byte[]? Setup()
        {
            Bytes setup;
            return Must(instep_setup(handle, &setup)) ? setup.Span.ToArray() : null;
        }

        /// <summary>Sets the held controls of a local player.</summary>
        public void Hold(uint local, ReadOnlySpan<byte> input)
        {
            fixed (byte* data = input) Must(instep_hold(handle, local, data, (nuint)input.Length));
        }

        /// <summary>Gives a command, to be played once.</summary>
        public void Send(uint local, ReadOnlySpan<byte> command)
        {
            fixed (byte* data = command) Must(instep_send(handle, local, data, (nuint)command.Length));
        }

        /// <summary>Sends everyone some bytes that are no part of the match.</summary>
        public void Signal(uint local, ReadOnlySpan<byte> signal)
        {
            fixed (byte* data = signal) Must(instep_signal(handle, local, data, (nuint)signal.Length));
        }

        /// <summary>Sets what a local player has chosen.</summary>
        public void Choose(uint local, ReadOnlySpan<byte> choice)
        {
            fixed (byte* data = choice) Must(instep_choose(handle, local, data, (nuint)choice.Length));
        }

        /// <summary>Sends everyone a line.</summary>
        public void Chat(string text)
        {
            using var copies = new Arguments();
            Must(instep_chat(handle, copies.Utf8(text)));
        }

        /// <summary>Saves the match now, by default where it is saved every minute.</summary>
        public void Save(string? path = null)
        {
            using var copies = new Arguments();
            Must(instep_save(handle, copies.Utf8(path)));
        }

        /// <summary>For the host: offers another match in the same lobby.</summary>
        public void ChangeMatch(Hosting hosting)
        {
            using var copies = new Arguments();
            var hosted = hosting.ToNative(copies);
            Must(instep_change_match(handle, &hosted));
        }

        /// <summary>Says whether the local players are ready.</summary>
        public void SetReady(bool ready) => Must(instep_set_ready(handle, ready));

        /// <summary>For the host: starts with those who are there.</summary>
        public void Start() => Must(instep_start(handle));

        /// <summary>For the host: swaps two seats of the lobby.</summary>
        public void SwapSeats(uint one, uint other) => Must(instep_swap_seats(handle, one, other));

        /// <summary>For the host: frees a seat that is kept for a player of the saved match.</summary>
        public void OpenSeat(uint seat) => Must(instep_open_seat(handle, seat));

        /// <summary>For the host: gives a free seat to the world's IBot.</summary>
        public void AddBot() => Must(instep_add_bot(handle));

        /// <summary>For the host: removes the player of a seat.</summary>
        public void Kick(uint seat) => Must(instep_kick(handle, seat));

        /// <summary>Asks to pause, or to go on.</summary>
        public void Pause(bool paused) => Must(instep_pause(handle, paused));

        /// <summary>Fixes the input delay. Below 0, it tunes itself.</summary>
        public void SetDelay(int ticks) => Must(instep_set_delay(handle, ticks));

        /// <summary>Asks for a multiple of the tick rate.</summary>
        public void SetSpeed(double times) => Must(instep_set_speed(handle, times));

        /// <summary>After QuorumLost: plays on as a fork of the match.</summary>
        public void GoOnAlone() => Must(instep_go_on_alone(handle));

        /// <summary>After Forked: joins the other side's match.</summary>
        public void JoinFork() => Must(instep_join_fork(handle));

        /// <summary>Begins to say goodbye.</summary>
        public void Leave() => Must(instep_leave(handle));

        /// <summary>Leaves, and waits until the replay is saved. A failure of the match is in the summary.</summary>
        public Summary Close()
        {
            var summary = new NativeSummary { Size = (nuint)sizeof(NativeSummary) };
            var result = instep_close(handle, &summary);
            if (result != (int)Error.Failed && result != (int)Error.Stopped) Must(result);
            loan?.Dispose();
            loan = null;
            return new Summary(in summary, result < 0 ? LastError : null);
        }

        /// <summary>Closes the match, unless it is closed.</summary>
        public void Dispose()
        {
            if (loan != null) Close();
        }
    }

    /// <summary>What became of a match. A text that does not apply is empty.</summary>
    public sealed class Summary
    {
        /// <summary>Why the match or one of its files has failed, or null.</summary>
        public readonly string? Failure;
        /// <summary>The match was played to its end.</summary>
        public readonly bool Finished;
        /// <summary>The game's words for the end, the hash of all ticks, and the paths of the files.</summary>
        public readonly string Outcome, Hash, Replay, Save;
        /// <summary>The last tick, and how many desyncs there were.</summary>
        public readonly uint Tick, Desyncs;

        internal Summary(in NativeSummary it, string? failure)
        {
            (Failure, Finished, Tick, Desyncs) = (failure, it.Finished, it.Tick, it.Desyncs);
            (Outcome, Hash) = (it.Outcome.ToString(), it.Hash.ToString());
            (Replay, Save) = (it.Replay.ToString(), it.Save.ToString());
        }
    }
}
