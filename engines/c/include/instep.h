// instep: lockstep and rollback netcode, replays and a determinism check. The manual is docs/c.md.
// This file is generated from engines/c/src.
//
// Errors   A result below 0 is an InstepError, and instep_last_error has its message. No panic
//          leaves the library.
// Structs  Set `size` to the struct's sizeof, and all else that you do not need to zero, which is
//          every field's default. Later versions add fields only at the end.
// Text     It is UTF-8 and ends with a 0, paths included.
// Memory   You free nothing but handles, each with its close function. What is lent stays the
//          library's, and ends with its handle at the latest.
// Threads  "One at a time": any thread may use the handle, but a call while another is running on
//          it, as from one of its callbacks, is INSTEP_ERROR_BUSY. The network has threads of its
//          own, which run no callback. Close every handle before unloading the library.

#ifndef INSTEP_H
#define INSTEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most seats that a match can have. A set of seats is a mask: bit `n` is seat `n`.
#define INSTEP_MAX_SEATS 16

// What has happened, and which fields of `InstepEvent` say more. Skip a kind that you do not know.
enum InstepEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No event was waiting.
    INSTEP_EVENT_NONE = 0,
    // This peer plays in `seats` from `tick` on, or watches. It comes again after each return.
    INSTEP_EVENT_STARTED = 1,
    // `seat` has a player again from `tick` on.
    INSTEP_EVENT_JOINED = 2,
    // `seat` is empty from `tick` on. `text` says why, such as "fell silent".
    INSTEP_EVENT_LEFT = 3,
    // The match has been paused.
    INSTEP_EVENT_PAUSED = 4,
    // The match goes on after a pause.
    INSTEP_EVENT_RESUMED = 5,
    // The match runs at `speed` after `tick`.
    INSTEP_EVENT_SPEED = 6,
    // The player `name`, in `seat` if it has one, has written `text`.
    INSTEP_EVENT_CHAT = 7,
    // `seat` has sent the signal `data`.
    INSTEP_EVENT_SIGNAL = 8,
    // The lobby has another setup, seed or number of seats.
    INSTEP_EVENT_SETUP_CHANGED = 9,
    // The host's change cannot be played, for the reason `text`.
    INSTEP_EVENT_SETUP_REFUSED = 10,
    // The match has been saved to `path`.
    INSTEP_EVENT_SAVED = 11,
    // The match could not be saved, for the reason `text`.
    INSTEP_EVENT_SAVE_FAILED = 12,
    // This peer is on its way to the next lobby. `path` is the last match's replay.
    INSTEP_EVENT_BACK_IN_LOBBY = 13,
    // `step` gave the cue `data` at `tick`. Each cue comes once so: play its sound now.
    INSTEP_EVENT_CUE = 14,
    // The cue `data` of `tick`, which came as `uncertain`, has happened.
    INSTEP_EVENT_CUE_CONFIRMED = 15,
    // The cue `data` of `tick` was predicted, and did not happen.
    INSTEP_EVENT_CUE_CANCELLED = 16,
    // `count` cues, lines or signals were dropped, because 65,536 were waiting.
    INSTEP_EVENT_MISSED = 17,
    // The command `data` of the player `local` was not played; if `uncertain`, it may have been.
    INSTEP_EVENT_UNPLAYED = 18,
    // The ticks after `tick` did not happen as this peer had played them.
    INSTEP_EVENT_REWOUND = 19,
    // The states of `seats` differ from `tick` on. `text` names the place, and `path` the report.
    INSTEP_EVENT_DESYNC = 20,
    // After a desync, play goes on from the state that was kept at `tick`.
    INSTEP_EVENT_RECOVERED = 21,
    // Too few players can be reached to go on.
    INSTEP_EVENT_QUORUM_LOST = 22,
    // Enough players can be reached again.
    INSTEP_EVENT_QUORUM_REGAINED = 23,
    // The others went on without this peer, for the reason `text`. It now joins again.
    INSTEP_EVENT_DROPPED = 24,
    // Nobody answers yet, for the reason `text`.
    INSTEP_EVENT_WAITING = 25,
    // Some players go on in another fork of the match.
    INSTEP_EVENT_FORKED = 26,
    // There has been a kick, so show the new ticket.
    INSTEP_EVENT_TICKET_CHANGED = 27,
    // The replay cannot be written, for the reason `text`. The match goes on.
    INSTEP_EVENT_RECORDING_FAILED = 28,
    // The match ended at `tick` with the outcome `text`.
    INSTEP_EVENT_FINISHED = 29,
    // This peer has given up, for the reason `text`.
    INSTEP_EVENT_FAILED = 30,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepEventKind InstepEventKind;
#else
typedef uint32_t InstepEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a peer is doing.
enum InstepPhase
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Looking for the match.
    INSTEP_PHASE_CONNECTING = 0,
    // Waiting for the start.
    INSTEP_PHASE_LOBBY = 1,
    // Catching up with a running match, to take a seat.
    INSTEP_PHASE_JOINING = 2,
    // Seated.
    INSTEP_PHASE_PLAYING = 3,
    // Watching.
    INSTEP_PHASE_SPECTATING = 4,
    // Seated, with too few players in reach.
    INSTEP_PHASE_NO_QUORUM = 5,
    // Dropped, and looking for the match again.
    INSTEP_PHASE_RECONNECTING = 6,
    // The last messages are on their way.
    INSTEP_PHASE_CLOSING = 7,
    // Nothing more will happen.
    INSTEP_PHASE_CLOSED = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepPhase InstepPhase;
#else
typedef uint32_t InstepPhase;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Whether a seat has a player.
enum InstepPresence
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Anybody may take it.
    INSTEP_PRESENCE_EMPTY = 0,
    // It is kept for a player of the saved match.
    INSTEP_PRESENCE_KEPT = 1,
    // Its player is catching up.
    INSTEP_PRESENCE_JOINING = 2,
    // Its player is in the lobby or plays.
    INSTEP_PRESENCE_PRESENT = 3,
    // Its player has left.
    INSTEP_PRESENCE_GONE = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepPresence InstepPresence;
#else
typedef uint32_t InstepPresence;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a call failed. `instep_last_error` says it in words.
enum InstepError
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A null, a wrong size or a value out of range. Nothing was done.
    INSTEP_ERROR_ARGUMENT = -1,
    // The handle is null, closed, of another kind, or was never given out.
    INSTEP_ERROR_HANDLE = -2,
    // The handle is in use: this is one of its callbacks, or another thread is in a call.
    INSTEP_ERROR_BUSY = -3,
    // The match does not allow this now, or not to this player.
    INSTEP_ERROR_REFUSED = -4,
    // A file, the network or the game's own callback has failed.
    INSTEP_ERROR_FAILED = -5,
    // A step has failed, or the library has a bug. The handle can only be closed.
    INSTEP_ERROR_STOPPED = -6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepError InstepError;
#else
typedef int32_t InstepError;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The kinds of `InstepControl`.
enum InstepControlKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Each bit is a button. Every press is played, however short.
    INSTEP_CONTROL_BUTTONS = 0,
    // A stick or a position, as a little-endian number. Its latest value is played.
    INSTEP_CONTROL_ANALOG = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum InstepControlKind InstepControlKind;
#else
typedef uint32_t InstepControlKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A callback in progress. If one of the functions that take it fails, the callback counts as
// failed, so their results need no checking.
typedef struct InstepCall InstepCall;

// One peer's part in a match.
typedef struct InstepMatch InstepMatch;

// A replay that plays in a world.
typedef struct InstepReplay InstepReplay;

// Below 0, an `InstepError`. Otherwise 0, or the answer that the function describes.
typedef int32_t InstepResult;

// Some bytes. `data` may be null if `size` is 0.
typedef struct InstepBytes {
    // The first byte. It need not be aligned, so copy it into a struct and do not cast it.
    const void *data;
    // How many there are.
    size_t size;
} InstepBytes;

// All that reaches a game from outside in one tick.
typedef struct InstepFrame {
    // The size of this struct in the library's version.
    size_t size;
    // One input a seat. With an `input_size`, each has that size, and an empty seat's is zeros.
    const struct InstepBytes *inputs;
    // One item a seat: what its player has chosen if that arrives now, or else a null `data`.
    // It comes again whenever the player takes a seat, and may be any bytes.
    const struct InstepBytes *choices;
    // The tick that this frame leads to. The first is 1.
    uint32_t tick;
    // How many seats there are.
    uint32_t seat_count;
    // The seats that are taken again from this frame on.
    uint32_t joined;
    // The seats that are empty from this frame on.
    uint32_t left;
    // Nobody sees this tick, as in a rollback or a seek. Drawing and sound can be skipped, but the
    // state must come out the same.
    bool again;
} InstepFrame;

// How a match begins. `start` may change the last three fields, which hold the game's own.
typedef struct InstepStart {
    // The size of this struct in the library's version.
    size_t size;
    // What the host has sent. It may be any bytes.
    struct InstepBytes setup;
    // The seed of all the match's chance.
    uint64_t seed;
    // How many seats there are. All count as taken; an empty one leaves in the first frame.
    uint32_t seat_count;
    // The most seats that this setup allows.
    uint32_t max_players;
    // So many ticks are played in `tick_seconds`.
    uint32_t tick_rate;
    // See `tick_rate`.
    uint32_t tick_seconds;
} InstepStart;

// One part of an input.
typedef struct InstepControl {
    // An `InstepControlKind`.
    uint32_t kind;
    // Its bytes, from 1 to 16.
    uint32_t width;
} InstepControl;

// A game: its name, its inputs and its callbacks. Only `name`, `step`, `save` and `load` are needed.
//
// Each callback gets the `world` that was given with the game, and a `call` to answer through.
// What it is passed is lent until it returns. It must return: no exception and no `longjmp`.
typedef struct InstepGame {
    // `sizeof(InstepGame)`.
    size_t size;
    // Names the game in tickets and files.
    const char *name;
    // What each peer loads for itself, such as a ROM, or a fingerprint of it. Peers that differ
    // refuse each other.
    struct InstepBytes content;
    // Plays one frame. It must accept any input, and may call `instep_cue`.
    void (*step)(void *world, const struct InstepFrame *frame, struct InstepCall *call);
    // Writes the whole state, with `instep_write` or `instep_reserve`.
    void (*save)(void *world, struct InstepCall *call);
    // Replaces the state with one that `save` wrote. It may come from a peer or a file, so check it.
    void (*load)(void *world, struct InstepBytes state, struct InstepCall *call);
    // Puts the world at tick 0. Without it, every peer must pass in the same fresh world.
    void (*start)(void *world, struct InstepStart *start, struct InstepCall *call);
    // Writes the bytes to hash, such as a checksum of your own. Without it, those of `save` are
    // hashed, so they must hold no padding and no pointers.
    void (*hash)(void *world, struct InstepCall *call);
    // Lists the fields of a `state` that `save` wrote, which need not be the world's, with
    // `instep_field_int` and its like. Without it, a difference is named by its offset.
    void (*describe)(void *world, struct InstepBytes state, struct InstepCall *call);
    // How the match ended, in a few words, or null while it goes on. The text is copied at once.
    const char *(*outcome)(void *world, struct InstepCall *call);
    // Whether a request to pause is granted now. Without it, every one is.
    bool (*may_pause)(void *world, struct InstepCall *call);
    // Writes a bot's next input for `seat`. It must not change the world. `random` is its chance.
    void (*bot)(void *world, uint32_t seat, uint64_t random, struct InstepCall *call);
    // The parts of an input in order, ending with a `width` of 0. They must add up to
    // `input_size`. Without them, the kit judges each byte by how it changes.
    const struct InstepControl *controls;
    // Inputs are commands and not held controls, so rollback guesses that none follows.
    bool commands;
    // The bytes of every input, at most 65536. With 0, inputs may have any size, and idle is none.
    uint32_t input_size;
    // Raise it when the same frames would play differently.
    uint32_t rules_version;
    // Raise it when the layout of the state changes. Default 1.
    uint32_t state_version;
    // So many ticks are played in `tick_seconds`. Default 60.
    uint32_t tick_rate;
    // Default 1. With 60000 ticks in 1001 seconds, NTSC's rate is exact.
    uint32_t tick_seconds;
    // The most seats that a match can have. Default 16.
    uint32_t max_players;
    // Leave it 0.
    uint32_t reserved;
} InstepGame;

// A determinism check. Only `create` and `destroy` are needed.
typedef struct InstepCheck {
    // `sizeof(InstepCheck)`.
    size_t size;
    // Makes a fresh world that shares no state with any other. Several are played at once.
    void *(*create)(void *context, struct InstepCall *call);
    // Frees a world that `create` made.
    void (*destroy)(void *world);
    // What `create` is given.
    void *context;
    // The setup of the matches that the check makes up.
    struct InstepBytes setup;
    // The paths of replays to check, then a null. With any, `seed_count` has no default.
    const char *const *replays;
    // A program that reaches a check of this game, its arguments, then a null. Default: this
    // program as it was started.
    const char *const *second_process;
    // The same for another build to compare with. Default: none.
    const char *const *against;
    // The folder for shrunk replays. Default: `instep-check` beside the program.
    const char *save_in;
    // The first seed of the matches that the check makes up.
    uint32_t first_seed;
    // How many seeds are played. Default 8.
    uint32_t seed_count;
    // The seats of every such match. Default: their number varies with the seed.
    uint32_t seat_count;
    // Where such a match stops if it has not ended. Default 100000.
    uint32_t max_ticks;
    // About how many seconds the check takes at most. Default: 60, or no limit if seeds or replays
    // are given.
    uint64_t budget_seconds;
} InstepCheck;

// The match that a host opens. Only `seat_count` or `resume` is needed.
typedef struct InstepHosting {
    // `sizeof(InstepHosting)`.
    size_t size;
    // What every peer's `start` gets, such as a map.
    struct InstepBytes setup;
    // The path of a save or a replay to go on from. It brings its own setup, seed and seats.
    const char *resume;
    // The seed of the match's chance.
    uint64_t seed;
    // A multiple of the tick rate, or `INFINITY` for as fast as inputs arrive. Default 1.
    double speed;
    // How many seats there are.
    uint32_t seat_count;
    // Start once so many seats are taken, and leave the rest open. Default: all.
    uint32_t start_with;
    // End the match at this tick at the latest. Default: never.
    uint32_t max_ticks;
    // Leave it 0.
    uint32_t reserved;
} InstepHosting;

// One peer's own choices. No two peers need to agree on any of them, and all have defaults.
typedef struct InstepOptions {
    // `sizeof(InstepOptions)`.
    size_t size;
    // What the others see, and the name under which a seat is taken back. Default "player".
    const char *name;
    // What the first local player has chosen, in at most 255 bytes.
    struct InstepBytes choice;
    // "HOST:PORT", or a port alone. Default: a free port of every interface.
    const char *listen;
    // What the others dial instead of this machine's addresses: "HOST:PORT" each, then a null.
    const char *const *advertise;
    // "public" or a relay's URL. It needs a library that was built with the feature `iroh`.
    const char *relay;
    // The folder for keys, replays, saves and reports. Default: the user's data folder.
    const char *storage;
    // The replay's path, which must not exist yet. Default: a fresh file in the storage.
    const char *record;
    // The save's path. Default: a file in the storage.
    const char *save_file;
    // The folder for desync reports. Default: one in the storage.
    const char *report_dir;
    // Write only the files that are named here. A seat cannot then be taken back after a crash.
    bool no_storage;
    // The game's `bot` plays for the local players.
    bool played_by_bot;
    // Hold the start up until `instep_set_ready`.
    bool wait_for_ready;
    // Keep the input delay at `delay`. By default it tunes itself.
    bool fixed_delay;
    // Record a hash for every tick, which places a divergence exactly.
    bool tick_hashes;
    // With `fixed_delay`: the input delay in ticks, at most 120.
    uint32_t delay;
    // How many ticks may be predicted, at most 64. Default 0, which is plain lockstep.
    uint32_t rollback;
    // How many players there are at this machine. Default 1.
    uint32_t local_players;
    // How often to go back to the lobby after a match.
    uint32_t rematches;
    // How long another player may be silent before it loses its seat. Default 2000.
    uint32_t silence_ms;
    // How long to keep trying when the match cannot be reached. Default 60000.
    uint32_t patience_ms;
    // Record the state every so many ticks, so that a first seek is quick. Default: never.
    uint32_t keyframe_every;
    // A drill: at this tick, flip a bit in the middle of the saved state. Default: never.
    uint32_t inject_desync;
} InstepOptions;

// What became of a match. A text that does not apply is "".
typedef struct InstepSummary {
    // `sizeof(InstepSummary)`.
    size_t size;
    // How the match ended, in the game's words.
    const char *outcome;
    // The hash, in hex, that vouches for every tick of a finished match.
    const char *hash;
    // The replay's path.
    const char *replay;
    // The path of the last save of a match that is not over.
    const char *save;
    // The match was played to its end. If not, this peer left before or gave up.
    bool finished;
    // The last tick of a finished match.
    uint32_t tick;
    // How many desyncs there were.
    uint32_t desyncs;
    // Always 0.
    uint32_t reserved;
} InstepSummary;

// Something that has happened. Fields that its kind does not name are 0, "" or, for `seat`, -1.
typedef struct InstepEvent {
    // `sizeof(InstepEvent)`.
    size_t size;
    // Words for the player.
    const char *text;
    // A player's name.
    const char *name;
    // A file.
    const char *path;
    // The game's own bytes.
    struct InstepBytes data;
    // A multiple of the tick rate.
    double speed;
    // How many.
    uint64_t count;
    // A cue follows from guessed inputs, and will be confirmed or cancelled.
    bool uncertain;
    // What has happened.
    InstepEventKind kind;
    // When.
    uint32_t tick;
    // One seat.
    int32_t seat;
    // A set of seats.
    uint32_t seats;
    // A player at this machine.
    uint32_t local;
} InstepEvent;

// A match in which a seat may still wait for this user.
typedef struct InstepUnfinished {
    // `sizeof(InstepUnfinished)`.
    size_t size;
    // What to join with.
    const char *ticket;
    // The name to join under.
    const char *name;
} InstepUnfinished;

// What a game needs to draw a frame.
typedef struct InstepStatus {
    // `sizeof(InstepStatus)`.
    size_t size;
    // The world is in the match, so it can be drawn.
    bool started;
    // This peer is the host, or stands in for one that is away.
    bool is_host;
    // What this peer is doing.
    InstepPhase phase;
    // The tick that the world is at. Under rollback it is a predicted one.
    uint32_t tick;
    // How far the next tick has come, from 0 to 1, for smooth drawing.
    float fraction;
    // How many seats there are, or 0 while that is not known.
    uint32_t seat_count;
    // The local players' seats.
    uint32_t seats;
} InstepStatus;

// How the match and its links are doing. Counts start at 0 each time this peer takes a seat.
typedef struct InstepStats {
    // `sizeof(InstepStats)`.
    size_t size;
    // The hash, in hex, that vouches for every tick up to `confirmed`. Before the start it is "".
    const char *hash;
    // What is wrong with `waiting_for`, such as "has a slow connection", or "".
    const char *trouble;
    // Ticks that were played late, for want of an input.
    uint64_t stalled_ticks;
    // Wrong guesses.
    uint64_t rollbacks;
    // Ticks that were predicted again after them.
    uint64_t rolled_back_ticks;
    // While a large setup or state arrives: the bytes that are here.
    uint64_t downloaded;
    // All of those bytes, or 0.
    uint64_t download_size;
    // The multiple of the tick rate that the match runs at, or 0 while that is not known.
    double speed;
    // The last tick that was played with everyone's real inputs.
    uint32_t confirmed;
    // The input delay, in ticks.
    uint32_t delay;
    // The seats that this peer is waiting for right now.
    uint32_t waiting_for;
    // Spectators and joiners that this peer serves.
    uint32_t spectators;
} InstepStats;

// One seat of a lobby or a match.
typedef struct InstepSeat {
    // `sizeof(InstepSeat)`.
    size_t size;
    // Who has it, last had it or is awaited in it, or "".
    const char *name;
    // In the lobby: what its player has chosen, or a null `data`.
    struct InstepBytes choice;
    // Its player is the host.
    bool is_host;
    // A bot plays it, beside the player `name`.
    bool is_bot;
    // In the lobby: its player is ready.
    bool is_ready;
    // Whether it has a player.
    InstepPresence presence;
    // Which player at this machine has it, or -1.
    int32_t local;
    // The round trip to its player, or -1.
    int32_t ping_ms;
} InstepSeat;

// What a replay holds, and where its world is.
typedef struct InstepReplayInfo {
    // `sizeof(InstepReplayInfo)`.
    size_t size;
    // How the match ended, or "".
    const char *outcome;
    // The hash, in hex, that vouches for every tick up to `tick`.
    const char *hash;
    // The seed of the match's chance.
    uint64_t seed;
    // The recording was finished, and has no gap.
    bool complete;
    // The tick that the world is at.
    uint32_t tick;
    // Where the replay begins: 0, unless its match resumed another.
    uint32_t first_tick;
    // The last tick that can be played to.
    uint32_t last_tick;
    // How many seats there are.
    uint32_t seat_count;
    // So many ticks were played in `tick_seconds`.
    uint32_t tick_rate;
    // See `tick_rate`.
    uint32_t tick_seconds;
    // How often the match recovered from a desync.
    uint32_t recoveries;
} InstepReplayInfo;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
//
// Threads: any. Memory: the text is static.
const char *instep_version(void);

// The message of the last call that failed on this thread, or "". It is never null.
//
// Threads: any. Memory: the text is lent until the next call fails on this thread.
const char *instep_last_error(void);

// Plays matches in several ways, and compares every tick. Answers 1 if the game passes, and else 0.
// `*report` names each fault's tick, field and cause.
//
// The check starts this program again. In that process this function serves the first one, and
// exits without returning. So call it before anything that must happen only once.
//
// Threads: any. Callbacks run on several of the library's threads at once, each world on one at a
// time. Memory: every world is destroyed again. The text is lent until its next call on this thread.
InstepResult instep_check(const struct InstepGame *game,
                          const struct InstepCheck *check,
                          const char **report);

// In `save`, `hash` or `bot`: appends bytes.
//
// Threads: the callback's. Memory: `data` is copied.
InstepResult instep_write(struct InstepCall *call, const void *data, size_t size);

// In `save`, `hash` or `bot`: appends `size` zeros, and gives them to be overwritten. Null on error.
//
// Threads: the callback's. Memory: lent until the next write or the end of the callback.
void *instep_reserve(struct InstepCall *call,
                     size_t size);

// In `step`: reports a cue for sound or effects, of at most 65536 bytes. It comes back as
// `INSTEP_EVENT_CUE`, however often rollback plays the tick. Cues are compared as bytes.
//
// Threads: the callback's. Memory: `data` is copied.
InstepResult instep_cue(struct InstepCall *call, const void *data, size_t size);

// In any callback: says that it has failed, and why. `start` refuses a setup in this way, and
// `load` a state. If `step`, `outcome`, `may_pause` or `bot` fails, the handle stops.
//
// Threads: the callback's. Memory: `why` is copied.
InstepResult instep_fail(struct InstepCall *call, const char *why);

// In `describe`: adds an integer. In a list, here and below, `name` is not read.
//
// Threads: the callback's. Memory: `name` is copied.
InstepResult instep_field_int(struct InstepCall *call, const char *name, int64_t value);

// In `describe`: adds a float.
//
// Threads: the callback's. Memory: `name` is copied.
InstepResult instep_field_float(struct InstepCall *call, const char *name, double value);

// In `describe`: adds text.
//
// Threads: the callback's. Memory: `name` and `value` are copied.
InstepResult instep_field_text(struct InstepCall *call, const char *name, const char *value);

// In `describe`: begins a record, which takes named fields until `instep_field_end`.
//
// Threads: the callback's. Memory: `name` is copied.
InstepResult instep_field_record(struct InstepCall *call, const char *name);

// In `describe`: begins a list, which takes items until `instep_field_end`.
//
// Threads: the callback's. Memory: `name` is copied.
InstepResult instep_field_list(struct InstepCall *call, const char *name);

// In `describe`: ends the innermost record or list.
//
// Threads: the callback's. Memory: nothing changes hands.
InstepResult instep_field_end(struct InstepCall *call);

// Starts `world`, and opens a lobby to which `instep_ticket` leads. `options` may be null.
//
// Threads: any; callbacks run on it. Memory: `world` is borrowed until `instep_close`, which also
// frees `*out`. All else is copied.
InstepResult instep_host(const struct InstepGame *game,
                         void *world,
                         const struct InstepHosting *hosting,
                         const struct InstepOptions *options,
                         struct InstepMatch **out);

// Starts a match of the local players alone, without a socket.
//
// Threads: any; callbacks run on it. Memory: as for `instep_host`.
InstepResult instep_solo(const struct InstepGame *game,
                         void *world,
                         const struct InstepHosting *hosting,
                         const struct InstepOptions *options,
                         struct InstepMatch **out);

// Begins to join a match, or to take back the seat that was played under the same name.
// `INSTEP_EVENT_STARTED` or `INSTEP_EVENT_FAILED` tells how that went.
//
// Threads: any; callbacks run on it. Memory: as for `instep_host`.
InstepResult instep_join(const struct InstepGame *game,
                         void *world,
                         const char *ticket,
                         const struct InstepOptions *options,
                         struct InstepMatch **out);

// Begins to watch a match.
//
// Threads: any; callbacks run on it. Memory: as for `instep_host`.
InstepResult instep_spectate(const struct InstepGame *game,
                             void *world,
                             const char *ticket,
                             const struct InstepOptions *options,
                             struct InstepMatch **out);

// Rolls back if a guess was wrong, and plays the ticks that are due. Call it once a frame, in the
// lobby too. Answers 1 while the match is open, and 0 once it is time for `instep_close`.
//
// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
InstepResult instep_advance(struct InstepMatch *handle);

// The same for a program without frames: it first waits, at most `limit_ms`, for something to play.
//
// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
InstepResult instep_wait_and_advance(struct InstepMatch *handle, uint32_t limit_ms);

// Leaves the match if it still runs, and waits until the others know and the replay is saved.
// `summary` may be null. With `INSTEP_ERROR_FAILED` the match or one of its files has failed, and
// the summary is filled all the same.
//
// Threads: one at a time; callbacks run on it. Memory: frees the match and gives the world back,
// unless the error is `ARGUMENT`, `HANDLE` or `BUSY`. The summary's texts are lent until the next
// `instep_close` on this thread.
InstepResult instep_close(struct InstepMatch *handle, struct InstepSummary *summary);

// Takes the next event. Answers 1, or 0 if none is waiting. Events come about in `instep_advance`.
//
// Threads: one at a time. Memory: the texts and bytes are lent until its next call on this match.
InstepResult instep_poll_event(struct InstepMatch *handle, struct InstepEvent *out);

// Sets what a local player has chosen, such as a hero, in at most 255 bytes. The lobby shows it,
// and `step` gets it in the first frame that the player plays.
//
// Threads: one at a time. Memory: `data` is copied.
InstepResult instep_choose(struct InstepMatch *handle,
                           uint32_t local,
                           const void *data,
                           size_t size);

// Says whether the local players are ready. Any change by the host takes that back.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_set_ready(struct InstepMatch *handle, bool ready);

// For the host: starts as soon as those who are there are ready, and leaves the other seats open.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_start(struct InstepMatch *handle);

// For the host: offers another match in the same lobby. It cannot be one to `resume`.
//
// Threads: one at a time. Memory: `hosting` is copied.
InstepResult instep_change_match(struct InstepMatch *handle, const struct InstepHosting *hosting);

// For the host: swaps whoever is in two seats of the lobby. Either may be empty.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_swap_seats(struct InstepMatch *handle, uint32_t one, uint32_t other);

// For the host: lets somebody new take a seat that is kept for a player of the saved match.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_open_seat(struct InstepMatch *handle, uint32_t seat);

// For the host: gives a free seat of the lobby to the game's `bot`.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_add_bot(struct InstepMatch *handle);

// Finds the matches of `game` that were left or crashed out of in the last two days, in the storage
// of `options`, which may be null. `index` 0 is the newest. Answers 1, or 0 past the last.
//
// Threads: any. Memory: the texts are lent until its next call on this thread.
InstepResult instep_unfinished(const struct InstepGame *game,
                               const struct InstepOptions *options,
                               uint32_t index,
                               struct InstepUnfinished *out);

// Says how the match stands. It is cheap enough for every frame.
//
// Threads: one at a time. Memory: fills `*out`.
InstepResult instep_status(struct InstepMatch *handle, struct InstepStatus *out);

// Gives the match's statistics.
//
// Threads: one at a time. Memory: the texts are lent until its next call on this match.
InstepResult instep_stats(struct InstepMatch *handle, struct InstepStats *out);

// Says who is in `seat`. Answers 1, or 0 if the match has no such seat.
//
// Threads: one at a time. Memory: the name and choice are lent until its next call on this match.
InstepResult instep_seat(struct InstepMatch *handle, uint32_t seat, struct InstepSeat *out);

// Gives the ticket that leads to this peer. One `for_watching` takes no seat, and can be posted in
// public. Answers 1, or 0 with "" if there is none, as for a spectator or a solo match.
//
// Threads: one at a time. Memory: the text is lent until this match is asked for the same kind.
InstepResult instep_ticket(struct InstepMatch *handle, bool for_watching, const char **out);

// Gives the setup of the lobby or the match. Answers 1, or 0 while it is not here.
//
// Threads: one at a time. Memory: the bytes are lent until its next call on this match.
InstepResult instep_setup(struct InstepMatch *handle, struct InstepBytes *out);

// Sets held controls, to be played every tick until they are set again. A press that ends before
// the next tick is still played. `local` counts the players at this machine from 0.
//
// Threads: one at a time. Memory: `data` is copied.
InstepResult instep_hold(struct InstepMatch *handle, uint32_t local, const void *data, size_t size);

// Gives a command. It is played once, or comes back in `INSTEP_EVENT_UNPLAYED`.
//
// Threads: one at a time. Memory: `data` is copied.
InstepResult instep_send(struct InstepMatch *handle, uint32_t local, const void *data, size_t size);

// Sends a line of at most 300 characters to everyone, this peer included, as `INSTEP_EVENT_CHAT`.
//
// Threads: one at a time. Memory: `text` is copied.
InstepResult instep_chat(struct InstepMatch *handle, const char *text);

// Sends at most 255 bytes to everyone as `INSTEP_EVENT_SIGNAL`, such as a ping on the map. They are
// no part of the match, and must not change the world.
//
// Threads: one at a time. Memory: `data` is copied.
InstepResult instep_signal(struct InstepMatch *handle,
                           uint32_t local,
                           const void *data,
                           size_t size);

// Asks to pause the match, or to go on.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_pause(struct InstepMatch *handle, bool paused);

// Fixes the input delay at so many `ticks`, at most 120. Below 0, it tunes itself.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_set_delay(struct InstepMatch *handle, int32_t ticks);

// Asks that the match run at so many `times` its tick rate, from 0.1 to 1000.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_set_speed(struct InstepMatch *handle, double times);

// Saves the match now: to `path`, or with null where it is saved every minute.
// `INSTEP_EVENT_SAVED` or `INSTEP_EVENT_SAVE_FAILED` follows.
//
// Threads: one at a time. Memory: `path` is copied.
InstepResult instep_save(struct InstepMatch *handle, const char *path);

// For the host: removes the player of `seat` for the rest of the match, or a bot from the lobby.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_kick(struct InstepMatch *handle, uint32_t seat);

// After `INSTEP_EVENT_QUORUM_LOST`: gives the others up, and plays on as a fork of the match.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_go_on_alone(struct InstepMatch *handle);

// After `INSTEP_EVENT_FORKED`: leaves this side's match, and joins the other's.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_join_fork(struct InstepMatch *handle);

// Begins to say goodbye. Go on advancing until the match is not open, and closing will not wait.
//
// Threads: one at a time. Memory: nothing changes hands.
InstepResult instep_leave(struct InstepMatch *handle);

// Opens a replay, starts `world`, and takes it to the replay's first tick.
//
// Threads: any; callbacks run on it. Memory: `world` is borrowed until `instep_replay_close`, which
// also frees `*out`. All else is copied.
InstepResult instep_replay_open(const struct InstepGame *game,
                                void *world,
                                const char *path,
                                struct InstepReplay **out);

// Plays the next frame. Answers 1, or 0 at the end.
//
// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
InstepResult instep_replay_step(struct InstepReplay *replay);

// Takes the next cue of the last `instep_replay_step`. Answers 1, or 0 if there is no more.
//
// Threads: one at a time. Memory: the bytes are lent until its next call on this replay.
InstepResult instep_replay_poll_cue(struct InstepReplay *replay, struct InstepBytes *out);

// Goes to `tick`, forwards or backwards, or to the nearest one that the replay holds.
//
// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
InstepResult instep_replay_seek(struct InstepReplay *replay, uint32_t tick);

// Says what the replay holds, and where its world is.
//
// Threads: one at a time. Memory: the texts are lent until its next call on this replay.
InstepResult instep_replay_info(struct InstepReplay *replay, struct InstepReplayInfo *out);

// Closes a replay.
//
// Threads: one at a time. Memory: frees the replay, and gives the world back.
InstepResult instep_replay_close(struct InstepReplay *replay);

// Plays a whole replay in `world`, and compares every hash. Answers 1 if it is whole and verifies,
// and else 0. `*verdict` says it in words, with the tick at which it diverges.
//
// Threads: any; callbacks run on it. Memory: `world` is borrowed for the call. The text is lent
// until its next call on this thread.
InstepResult instep_replay_verify(const struct InstepGame *game,
                                  void *world,
                                  const char *path,
                                  const char **verdict);

// Reads a desync report, and gives its finding and then each difference on a line of its own, the
// odd value first. `world` is only passed to `describe`.
//
// Threads: any; callbacks run on it. Memory: the text is lent until its next call on this thread.
InstepResult instep_read_report(const struct InstepGame *game,
                                void *world,
                                const char *path,
                                const char **text);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* INSTEP_H */
