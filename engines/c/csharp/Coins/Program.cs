using System;
using System.Threading;
using Instep;

/// <summary>Plays Coins online without a window, and counts what its frames allocate.</summary>
static class Program
{
    /// <summary>The frames between these ticks have no chat and no outcome, whose strings allocate.</summary>
    const uint SteadyFrom = 60, SteadyUntil = 340;

    static int Main(string[] arguments)
    {
        var (command, value) = (arguments.Length > 0 ? arguments[0] : "", arguments.Length > 1 ? arguments[1] : "");
        var world = new Coins();
        var options = new Options { Name = "sharp", Rollback = 8, FixedDelay = true };
        try
        {
            switch (command)
            {
                case "host":
                    options.Listen = value == "" ? null : value;
                    return Play(Match.Host(world, new Hosting { SeatCount = 2, Seed = 7 }, options), world);
                case "join":
                    return Play(Match.Join(world, value, options), world);
                case "verify":
                    return Say(Replay.Verify(world, value, out var verdict), verdict);
                case "check":
                    return Say(new Check { SeedCount = 2 }.Run(() => new Coins(), out var report), report);
                default:
                    return Say(false, "usage: Coins host [HOST:PORT] | join TICKET | verify REPLAY | check");
            }
        }
        catch (InstepException error)
        {
            return Say(false, $"error: {error.Message}");
        }
    }

    static int Say(bool isGood, string text)
    {
        Console.WriteLine(text);
        return isGood ? 0 : 1;
    }

    static int Play(Match match, Coins world)
    {
        using var closing = match;
        Console.WriteLine($"ticket {match.Ticket()}");
        Span<byte> pad = stackalloc byte[1];
        long frames = 0, allocated = 0, coins = 0;
        ulong rollbacks = 0;
        var isWarm = false;
        for (var before = GC.GetAllocatedBytesForCurrentThread(); match.Advance(); Thread.Sleep(16))
        {
            while (match.PollEvent(out var next))
            {
                if (next.Kind == EventKind.Started) match.Chat("good luck from C#");
                if (next.Kind == EventKind.Cue) coins++;
                if (next.Kind == EventKind.CueCancelled) coins--;
                if (next.Kind == EventKind.Chat) Console.WriteLine($"{next.Name.ToString()} says: {next.Text.ToString()}");
                if (next.Kind == EventKind.Desync) Console.WriteLine($"desync: {next.Text.ToString()}");
            }
            for (var number = 0; match.TryGetSeat((uint)number, out var seat); number++)
            {
                pad[0] = world.Chase(number);
                if (seat.Local == 0 && match.Status().Phase == Phase.Playing) match.Hold(0, pad);
            }
            rollbacks = Math.Max(rollbacks, match.Stats().Rollbacks);
            var (tick, now) = (match.Status().Tick, GC.GetAllocatedBytesForCurrentThread());
            if (isWarm && tick < SteadyUntil) (frames, allocated) = (frames + 1, allocated + now - before);
            // The runtime allocates when it first calls a native function, such as that for a cue.
            isWarm = tick > SteadyFrom && coins > 0;
            before = now;
        }
        var end = match.Close();
        Console.WriteLine($"{frames} steady frames allocated {allocated} bytes\nrollbacks {rollbacks}");
        return Say(end.Finished && end.Desyncs == 0,
            end.Failure ?? $"{end.Outcome}, {coins} coins found\nhash {end.Hash}\nreplay {end.Replay}");
    }
}
