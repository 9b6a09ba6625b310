// The parts of the binding that a match against C does not reach.
using System;
using System.Runtime.CompilerServices;
using Instep;

var alone = new Hosting { SeatCount = 1, Speed = double.PositiveInfinity };
var quiet = new Options { NoStorage = true };

Fails(Error.Argument, "ticket", () => Match.Join(new Coins(), "nonsense", quiet));
Fails(Error.Failed, "not 9", () => Match.Solo(new Coins(), new Hosting { SeatCount = 9 }, quiet));
using (var broken = Match.Solo(new Broken(), alone, quiet))
    Fails(Error.Stopped, "out of gravel", () => { while (broken.WaitAndAdvance(1000)) { } });

// The entries and the world must outlive a collection, and stay where the library can find them.
var match = Match.Solo(new WithBot(), new Hosting { SeatCount = 1, Speed = 4 }, new Options { NoStorage = true, PlayedByBot = true, Record = "bot.replay" });
GC.Collect();
while (match.WaitAndAdvance(1000)) { }
var summary = match.Close();
Expect(summary.Finished && summary.Outcome == "seat 0 wins" && summary.Failure == null);
Fails(Error.Handle, "closed", () => match.Advance());

using (var replay = new Replay(new WithBot(), summary.Replay))
{
    var cues = 0;
    while (replay.Step())
        while (replay.PollCue(out var cue)) cues += cue.Span.Length;
    Expect(cues > 0);
    Expect(replay.Info().Hash.ToString() == summary.Hash);
    replay.Seek(100);
    Expect(replay.Info().Tick == 100 && replay.Info().Complete);
}

var hosting = new Hosting { SeatCount = 2, Setup = new byte[] { 1, 2 } };
using var host = Match.Host(new Coins(), hosting, new Options { Storage = "host", Listen = "127.0.0.1:0", WaitForReady = true });
using var guest = Match.Join(new Coins(), host.Ticket()!, new Options { Name = "Zoë", NoStorage = true, InjectDesync = 50 });
var report = "";
while (report == "" && host.WaitAndAdvance(2) && guest.WaitAndAdvance(2))
{
    if (host.Status().Phase == Phase.Lobby && host.TryGetSeat(1, out var seat) && seat.Name.ToString() == "Zoë")
        host.SetReady(true);
    while (host.PollEvent(out var next))
        if (next.Kind == EventKind.Desync) report = next.Path.ToString();
}
Expect(guest.Setup() is [1, 2]);
Expect(Replay.ReadReport(new Coins(), report).StartsWith("tick 50, seat 1: players[1].y is 1"));
host.Leave();
while (host.WaitAndAdvance(2)) guest.Advance();
Expect(!host.Close().Finished && Match.Unfinished(new Coins(), new Options { Storage = "host" }) is [(_, "player")]);
Console.WriteLine("the binding works");

static void Expect(bool holds, [CallerArgumentExpression(nameof(holds))] string condition = "")
{
    if (!holds) throw new Exception($"expected {condition}");
}

static void Fails(Error error, string words, Action call)
{
    try { call(); }
    catch (InstepException failure) when (failure.Error == error && failure.Message.Contains(words)) { return; }
    throw new Exception($"expected {error} with '{words}'");
}

class Broken : Coins
{
    public override void Step(in Frame frame, Call call) => throw new Exception("out of gravel");
}

class WithBot : Coins, IBot, IHash
{
    // Held controls would carry the bot past the coin before it looks again.
    public WithBot() => Game.Commands = true;

    public void Bot(uint seat, ulong random, Call call) => call.Write([Chase((int)seat)]);

    public void Hash(Call call) => Save(call);
}
