#nullable enable
using System;

namespace Instep
{
    /// <summary>A game's name and inputs, as in InstepGame. Only the name is needed.</summary>
    public sealed class Game
    {
        /// <summary>Names the game in tickets and files.</summary>
        public string? Name;
        /// <summary>What each peer loads for itself, or a fingerprint of it.</summary>
        public byte[]? Content;
        /// <summary>The parts of an input, in order.</summary>
        public Control[]? Controls;
        /// <summary>Inputs are commands, and not held controls.</summary>
        public bool Commands;
        /// <summary>The bytes of every input. With 0 they may have any size.</summary>
        public uint InputSize;
        /// <summary>Raise it when the same frames would play differently.</summary>
        public uint RulesVersion;
        /// <summary>Raise it when the layout of the state changes. Default 1.</summary>
        public uint StateVersion;
        /// <summary>So many ticks are played in TickSeconds. Default 60.</summary>
        public uint TickRate;
        /// <summary>Default 1.</summary>
        public uint TickSeconds;
        /// <summary>Default 16.</summary>
        public uint MaxPlayers;

        internal unsafe NativeGame ToNative(World world, Arguments copies) => new NativeGame
        {
            Size = (nuint)sizeof(NativeGame),
            Name = copies.Text(Name),
            Content = copies.Bytes(Content),
            Controls = Controls == null ? null : copies.Copy<Control>(Controls),
            Commands = Commands,
            InputSize = InputSize,
            RulesVersion = RulesVersion,
            StateVersion = StateVersion,
            TickRate = TickRate,
            TickSeconds = TickSeconds,
            MaxPlayers = MaxPlayers,
            Step = Callbacks.Step,
            Save = Callbacks.Save,
            Load = Callbacks.Load,
            Start = Callbacks.Start,
            Outcome = Callbacks.Outcome,
            MayPause = Callbacks.MayPause,
            Hash = world is IHash ? Callbacks.Hash : IntPtr.Zero,
            Describe = world is IDescribe ? Callbacks.Describe : IntPtr.Zero,
            Bot = world is IBot ? Callbacks.Bot : IntPtr.Zero,
        };
    }

    /// <summary>The match that a host opens, as in InstepHosting. Only SeatCount or Resume is needed.</summary>
    public sealed class Hosting
    {
        /// <summary>What every peer's Start gets.</summary>
        public byte[]? Setup;
        /// <summary>The path of a save or a replay to go on from.</summary>
        public string? Resume;
        /// <summary>The seed of the match's chance.</summary>
        public ulong Seed;
        /// <summary>A multiple of the tick rate, or infinity. Default 1.</summary>
        public double Speed;
        /// <summary>How many seats there are.</summary>
        public uint SeatCount;
        /// <summary>Start once so many seats are taken. Default: all.</summary>
        public uint StartWith;
        /// <summary>End the match at this tick at the latest.</summary>
        public uint MaxTicks;

        internal unsafe NativeHosting ToNative(Arguments copies) => new NativeHosting
        {
            Size = (nuint)sizeof(NativeHosting),
            Setup = copies.Bytes(Setup),
            Resume = copies.Text(Resume),
            Seed = Seed,
            Speed = Speed,
            SeatCount = SeatCount,
            StartWith = StartWith,
            MaxTicks = MaxTicks,
        };
    }

    /// <summary>One peer's own choices, as in InstepOptions. All have defaults.</summary>
    public sealed class Options
    {
        /// <summary>What the others see, and the name under which a seat is taken back.</summary>
        public string? Name;
        /// <summary>What the first local player has chosen.</summary>
        public byte[]? Choice;
        /// <summary>"HOST:PORT", or a port alone.</summary>
        public string? Listen;
        /// <summary>What the others dial instead of this machine's addresses.</summary>
        public string[]? Advertise;
        /// <summary>"public" or a relay's URL.</summary>
        public string? Relay;
        /// <summary>The folder for keys, replays, saves and reports.</summary>
        public string? Storage;
        /// <summary>The replay's path.</summary>
        public string? Record;
        /// <summary>The save's path.</summary>
        public string? SaveFile;
        /// <summary>The folder for desync reports.</summary>
        public string? ReportDir;
        /// <summary>Write only the files that are named here.</summary>
        public bool NoStorage;
        /// <summary>The world's IBot plays for the local players.</summary>
        public bool PlayedByBot;
        /// <summary>Hold the start up until SetReady.</summary>
        public bool WaitForReady;
        /// <summary>Keep the input delay at Delay.</summary>
        public bool FixedDelay;
        /// <summary>Record a hash for every tick.</summary>
        public bool TickHashes;
        /// <summary>With FixedDelay: the input delay in ticks.</summary>
        public uint Delay;
        /// <summary>How many ticks may be predicted. 0 is plain lockstep.</summary>
        public uint Rollback;
        /// <summary>Default 1.</summary>
        public uint LocalPlayers;
        /// <summary>How often to go back to the lobby after a match.</summary>
        public uint Rematches;
        /// <summary>How long another player may be silent. Default 2000.</summary>
        public uint SilenceMs;
        /// <summary>How long to keep trying to reach the match. Default 60000.</summary>
        public uint PatienceMs;
        /// <summary>Record the state every so many ticks.</summary>
        public uint KeyframeEvery;
        /// <summary>A drill: flip a bit of the state at this tick.</summary>
        public uint InjectDesync;

        internal unsafe NativeOptions ToNative(Arguments copies) => new NativeOptions
        {
            Size = (nuint)sizeof(NativeOptions),
            Name = copies.Text(Name),
            Choice = copies.Bytes(Choice),
            Listen = copies.Text(Listen),
            Advertise = copies.Texts(Advertise),
            Relay = copies.Text(Relay),
            Storage = copies.Text(Storage),
            Record = copies.Text(Record),
            SaveFile = copies.Text(SaveFile),
            ReportDir = copies.Text(ReportDir),
            NoStorage = NoStorage,
            PlayedByBot = PlayedByBot,
            WaitForReady = WaitForReady,
            FixedDelay = FixedDelay,
            TickHashes = TickHashes,
            Delay = Delay,
            Rollback = Rollback,
            LocalPlayers = LocalPlayers,
            Rematches = Rematches,
            SilenceMs = SilenceMs,
            PatienceMs = PatienceMs,
            KeyframeEvery = KeyframeEvery,
            InjectDesync = InjectDesync,
        };
    }
}
