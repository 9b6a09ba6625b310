using System;
using System.Runtime.InteropServices;
using Instep;

/// <summary>The game of examples/coins. It saves the same bytes, so the two can play each other.</summary>
public class Coins : World, IDescribe
{
    const uint Board = 16, Players = 4, MatchTicks = 360;
    const byte Up = 1, Down = 2, Left = 4, Right = 8;
    // Places in `state`. Each player has three words from `First` on.
    const int Tick = 0, Chance = 1, CoinX = 2, CoinY = 3, First = 4, X = 0, Y = 1, Score = 2;
    static readonly string[] Wins = { "seat 0 wins", "seat 1 wins", "seat 2 wins", "seat 3 wins" };

    readonly uint[] state = new uint[First + 3 * Players];

    public override Game Game { get; } = new Game
    {
        Name = "coins",
        RulesVersion = 1,
        MaxPlayers = Players,
        InputSize = 1,
        Controls = new[] { new Control { Kind = (uint)ControlKind.Buttons, Width = 1 } },
    };

    Span<uint> Player(int seat) => state.AsSpan(First + 3 * seat, 3);

    void DropCoin()
    {
        state[Chance] = state[Chance] * 1664525 + 1013904223;
        state[CoinX] = (state[Chance] >> 16) % Board;
        state[CoinY] = (state[Chance] >> 24) % Board;
    }

    public override void Start(ref Start start)
    {
        Array.Clear(state, 0, state.Length);
        state[Chance] = (uint)start.Seed;
        for (var seat = 0; seat < Players; seat++) Player(seat)[X] = (uint)seat * 4;
        DropCoin();
    }

    public override void Step(in Frame frame, Call call)
    {
        Span<byte> finder = stackalloc byte[1];
        state[Tick]++;
        for (var seat = 0; seat < frame.SeatCount; seat++)
        {
            var pad = frame.Input(seat)[0];
            var player = Player(seat);
            uint Held(byte button) => (pad & button) != 0 ? 1u : 0u;
            player[X] = (player[X] + Held(Right) - Held(Left)) % Board;
            player[Y] = (player[Y] + Held(Down) - Held(Up)) % Board;
            if (player[X] != state[CoinX] || player[Y] != state[CoinY]) continue;
            finder[0] = (byte)seat;
            call.Cue(finder);
            player[Score]++;
            DropCoin();
        }
    }

    public override void Save(Call call) => call.Write(MemoryMarshal.AsBytes(state.AsSpan()));

    public override void Load(ReadOnlySpan<byte> saved)
    {
        var bytes = MemoryMarshal.AsBytes(state.AsSpan());
        if (saved.Length != bytes.Length) throw new ArgumentException("this is no state of Coins");
        saved.CopyTo(bytes);
    }

    public override string? Outcome
    {
        get
        {
            var best = 0;
            for (var seat = 1; seat < Players; seat++)
                if (Player(seat)[Score] > Player(best)[Score]) best = seat;
            return state[Tick] >= MatchTicks ? Wins[best] : null;
        }
    }

    public void Describe(ReadOnlySpan<byte> saved, Call call)
    {
        var game = new Coins();
        game.Load(saved);
        call.Field("tick", game.state[Tick]);
        call.Field("chance", game.state[Chance]);
        call.Field("coin_x", game.state[CoinX]);
        call.Field("coin_y", game.state[CoinY]);
        call.List("players");
        for (var seat = 0; seat < Players; seat++)
        {
            call.Record(null);
            call.Field("x", game.Player(seat)[X]);
            call.Field("y", game.Player(seat)[Y]);
            call.Field("score", game.Player(seat)[Score]);
            call.End();
        }
        call.End();
    }

    /// <summary>The buttons that lead a seat towards the coin.</summary>
    public byte Chase(int seat)
    {
        uint x = Player(seat)[X], y = Player(seat)[Y];
        var across = x < state[CoinX] ? Right : x > state[CoinX] ? Left : 0;
        return (byte)(across | (y < state[CoinY] ? Down : y > state[CoinY] ? Up : 0));
    }
}
