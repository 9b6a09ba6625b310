// Every mistake that a caller can make must end in an error that names it. Run under valgrind.
#include <math.h>
#include <pthread.h>

#include "expect.h"

static Coins world;
static InstepMatch *match;
static const InstepHosting ALONE = {.size = sizeof ALONE, .seat_count = 1, .speed = INFINITY};
static const InstepOptions QUIET = {.size = sizeof QUIET, .no_storage = true};

static InstepResult solo(const InstepGame *game) {
    return instep_solo(game, &world, &ALONE, &QUIET, &match);
}

static InstepResult play_out(void) {
    InstepResult open;
    while ((open = instep_wait_and_advance(match, 1000)) > 0) {}
    return open;
}

#define GAME_FAILS(field, value, words)         \
    do {                                        \
        InstepGame game = COINS;                \
        game.field = value;                     \
        FAILS(solo(&game), ARGUMENT, words);    \
        EXPECT(match == NULL);                  \
    } while (0)
#define OPTIONS_FAIL(code, words, ...)                                                        \
    FAILS(instep_host(&COINS, &world, &ALONE, SIZED(InstepOptions, .no_storage = true, __VA_ARGS__), \
                      &match), code, words)
#define HOSTING_FAILS(code, words, ...) \
    FAILS(instep_solo(&COINS, &world, SIZED(InstepHosting, __VA_ARGS__), &QUIET, &match), code, words)

static void bad_descriptions(void) {
    FAILS(solo(NULL), ARGUMENT, "InstepGame is null");
    GAME_FAILS(size, 0, "set it to sizeof(InstepGame)");
    GAME_FAILS(size, sizeof(InstepGame *), "set it to sizeof(InstepGame)");
    GAME_FAILS(size, SIZE_MAX, "set it to sizeof(InstepGame)");
    GAME_FAILS(name, NULL, "name is null");
    GAME_FAILS(name, "", "name is empty");
    GAME_FAILS(name, "\xff", "not UTF-8");
    GAME_FAILS(step, NULL, "`step` is null");
    GAME_FAILS(save, NULL, "`save` is null");
    GAME_FAILS(load, NULL, "`load` is null");
    GAME_FAILS(content.size, 4, "content is null");
    GAME_FAILS(max_players, 17, "at most 16");
    GAME_FAILS(input_size, 65537, "at most 65536");
    GAME_FAILS(input_size, 2, "do not add up");
    GAME_FAILS(controls, ((InstepControl[]){{7, 1}, {0, 0}}), "kind 7");

    FAILS(instep_solo(&COINS, &world, NULL, &QUIET, &match), ARGUMENT, "InstepHosting is null");
    FAILS(instep_solo(&COINS, &world, &ALONE, &QUIET, NULL), ARGUMENT, "place for the match");
    HOSTING_FAILS(FAILED, "1 to 4 players, not 0", .seat_count = 0);
    HOSTING_FAILS(FAILED, "1 to 4 players, not 5", .seat_count = 5);
    HOSTING_FAILS(ARGUMENT, "seat_count is 257", .seat_count = 257);
    HOSTING_FAILS(ARGUMENT, "setup has", .seat_count = 1, .setup = {"", SIZE_MAX});
    HOSTING_FAILS(FAILED, "speed", .seat_count = 1, .speed = NAN);
    HOSTING_FAILS(FAILED, "missing.save", .resume = "missing.save");
    OPTIONS_FAIL(FAILED, "at most 64", .rollback = 65, .listen = "127.0.0.1:0");
    OPTIONS_FAIL(FAILED, "cannot listen", .listen = "70000");
    OPTIONS_FAIL(ARGUMENT, "fixed_delay", .delay = 2);
    OPTIONS_FAIL(ARGUMENT, "not both", .storage = "here");
    OPTIONS_FAIL(ARGUMENT, "record is empty", .record = "");
    OPTIONS_FAIL(ARGUMENT, "no relay", .relay = "nonsense");
    FAILS(instep_join(&COINS, &world, NULL, &QUIET, &match), ARGUMENT, "ticket is null");
    FAILS(instep_spectate(&COINS, &world, "coins_abc", &QUIET, &match), ARGUMENT, "ticket");
}

// As a program would pass them that was built with a later header.
static void structs_that_have_grown(void) {
    struct { InstepOptions known; uint64_t later; } options = {QUIET, 1};
    options.known.size = sizeof options;
    FAILS(instep_solo(&COINS, &world, &ALONE, &options.known, &match), ARGUMENT, "newer library");
    options.later = 0;
    OK(instep_solo(&COINS, &world, &ALONE, &options.known, &match));

    struct { InstepStatus known; uint64_t later, beyond; } status = {{0}, 7, 7};
    status.known.size = sizeof status - sizeof status.beyond;
    OK(instep_status(match, &status.known));
    EXPECT(status.known.seat_count == 1 && status.later == 0 && status.beyond == 7);
    OK(instep_close(match, NULL));
}

static void every_call_refuses(InstepMatch *bad, const char *words) {
    const char *text;
    InstepBytes bytes;
    FAILS(instep_advance(bad), HANDLE, words);
    InstepResult results[] = {
        instep_wait_and_advance(bad, 0), instep_close(bad, NULL), instep_hold(bad, 0, "", 1),
        instep_send(bad, 0, "", 1), instep_chat(bad, "hi"), instep_signal(bad, 0, "", 1),
        instep_pause(bad, true), instep_set_delay(bad, 1), instep_set_speed(bad, 2),
        instep_save(bad, NULL), instep_kick(bad, 0), instep_go_on_alone(bad), instep_join_fork(bad),
        instep_leave(bad), instep_choose(bad, 0, "", 1), instep_set_ready(bad, true),
        instep_start(bad), instep_change_match(bad, &ALONE), instep_swap_seats(bad, 0, 1),
        instep_open_seat(bad, 0), instep_add_bot(bad), instep_status(bad, SIZED(InstepStatus)),
        instep_stats(bad, SIZED(InstepStats)), instep_seat(bad, 0, SIZED(InstepSeat)),
        instep_ticket(bad, false, &text), instep_setup(bad, &bytes),
        instep_poll_event(bad, SIZED(InstepEvent)), instep_replay_step((InstepReplay *)bad),
        instep_replay_seek((InstepReplay *)bad, 0), instep_replay_close((InstepReplay *)bad),
        instep_replay_info((InstepReplay *)bad, SIZED(InstepReplayInfo)),
        instep_replay_poll_cue((InstepReplay *)bad, &bytes),
    };
    for (size_t n = 0; n < sizeof results / sizeof *results; n++) EXPECT(results[n] == INSTEP_ERROR_HANDLE);
}

static void bad_calls(void) {
    OK(solo(&COINS));
    FAILS(instep_hold(match, 0, NULL, 1), ARGUMENT, "input is null");
    FAILS(instep_hold(match, 0, "", SIZE_MAX), ARGUMENT, "input_size is 1");
    FAILS(instep_send(match, 0, "ab", 2), ARGUMENT, "input_size is 1");
    FAILS(instep_hold(match, 1, "", 1), ARGUMENT, "no local player 1");
    FAILS(instep_signal(match, 0, "", 256), ARGUMENT, "limit is 255");
    FAILS(instep_choose(match, 0, "", 256), ARGUMENT, "limit is 255");
    FAILS(instep_chat(match, NULL), ARGUMENT, "text is null");
    FAILS(instep_set_delay(match, 121), ARGUMENT, "at most 120");
    FAILS(instep_set_speed(match, NAN), REFUSED, "speed");
    FAILS(instep_kick(match, 256), ARGUMENT, "seat is 256");
    FAILS(instep_kick(match, 0), REFUSED, "another's seat");
    FAILS(instep_join_fork(match), REFUSED, "no other fork");
    FAILS(instep_status(match, NULL), ARGUMENT, "InstepStatus is null");
    FAILS(instep_poll_event(match, &(InstepEvent){0}), ARGUMENT, "sizeof(InstepEvent)");
    FAILS(instep_ticket(match, false, NULL), ARGUMENT, "place for the ticket");
    FAILS(instep_replay_step((InstepReplay *)match), HANDLE, "no replay");
    FAILS(instep_close(match, &(InstepSummary){0}), ARGUMENT, "sizeof(InstepSummary)");
    // None of that has harmed the match.
    InstepSummary summary = {.size = sizeof summary};
    OK(play_out());
    OK(instep_close(match, &summary));
    EXPECT(summary.finished && summary.tick == MATCH_TICKS);

    every_call_refuses(match, "has been closed");
    every_call_refuses(NULL, "is null");
    every_call_refuses((InstepMatch *)&world, "no match");
}

static InstepCall *kept_call;

static void *from_another_thread(void *call) {
    FAILS(instep_advance(match), BUSY, "two threads");
    FAILS(instep_cue(call, "", 1), HANDLE, "on this thread");
    return NULL;
}

static void step_that_calls_back(void *game, const InstepFrame *frame, InstepCall *call) {
    COINS.step(game, frame, kept_call = call);
    if (frame->tick != 1) return;
    FAILS(instep_advance(match), BUSY, "own callbacks");
    FAILS(instep_close(match, NULL), BUSY, "own callbacks");
    pthread_t thread;
    OK(pthread_create(&thread, NULL, from_another_thread, call) || pthread_join(thread, NULL));
}

static void step_that_fails(void *game, const InstepFrame *frame, InstepCall *call) {
    if (frame->tick == 100) instep_fail(call, "out of gravel");
    COINS.step(game, frame, call);
}

static void save_null(void *game, InstepCall *call) { instep_write(call, NULL, 8); }
static void save_too_much(void *game, InstepCall *call) { EXPECT(!instep_reserve(call, SIZE_MAX)); }
static void save_a_field(void *game, InstepCall *call) { instep_field_int(call, "x", 1); }
static void write_nothing(void *game, InstepCall *call) {}
static void idle_bot(void *game, uint32_t seat, uint64_t random, InstepCall *call) {}
static void *create_nothing(void *context, InstepCall *call) { return NULL; }

static void bad_callbacks(void) {
    InstepGame game = COINS;
    game.step = step_that_calls_back;
    OK(solo(&game));
    OK(play_out());
    OK(instep_close(match, NULL));
    FAILS(instep_write(kept_call, "", 1), HANDLE, "not the callback that is running");
    FAILS(instep_fail(NULL, NULL), HANDLE, "null");

    // This failure unwinds through the kit, as a panic would.
    game.step = step_that_fails;
    OK(instep_solo(&game, &world, &ALONE, SIZED(InstepOptions, .no_storage = true, .record = "stopped.replay"), &match));
    FAILS(play_out(), STOPPED, "`step` failed: out of gravel");
    FAILS(instep_advance(match), STOPPED, "can only be closed");
    FAILS(instep_close(match, NULL), STOPPED, "now closed");
    InstepReplay *replay;
    OK(instep_replay_open(&COINS, &world, "stopped.replay", &replay));
    OK(instep_replay_seek(replay, UINT32_MAX));
    // The replay has the ticks that were agreed by then, which trail by a few.
    EXPECT(world.tick > 50 && world.tick < 100);
    OK(instep_replay_close(replay));

    game = COINS;
    game.save = save_null;
    FAILS(solo(&game), FAILED, "`save` failed: data is null");
    game.save = save_too_much;
    FAILS(solo(&game), FAILED, "limit of 256 MiB");
    game.save = save_a_field;
    FAILS(solo(&game), FAILED, "only `describe`");
    game = COINS;
    game.hash = write_nothing;
    FAILS(solo(&game), FAILED, "`hash` wrote no bytes");
    game = COINS;
    game.bot = idle_bot;
    OK(instep_solo(&game, &world, &ALONE, SIZED(InstepOptions, .no_storage = true, .played_by_bot = true), &match));
    FAILS(play_out(), STOPPED, "`bot` failed: the input has 0 bytes");
    FAILS(instep_close(match, NULL), STOPPED, "now closed");
}

static void bad_files_and_checks(void) {
    const char *text;
    InstepReplay *replay;
    FILE *file = fopen("junk", "w");
    EXPECT(file && fputs("this is no replay at all", file) >= 0 && !fclose(file));
    FAILS(instep_replay_open(&COINS, &world, NULL, &replay), ARGUMENT, "path is null");
    FAILS(instep_replay_open(&COINS, &world, "junk", &replay), FAILED, "junk: ");
    FAILS(instep_replay_verify(&COINS, &world, "missing", &text), FAILED, "missing: ");
    FAILS(instep_read_report(&COINS, &world, "stopped.replay", &text), FAILED, "report");
    InstepGame other = COINS;
    other.name = "other";
    FAILS(instep_replay_open(&other, &world, "stopped.replay", &replay), FAILED, "coins");
    FAILS(instep_check(&COINS, SIZED(InstepCheck), &text), ARGUMENT, "`create` is null");
    FAILS(instep_check(&COINS, SIZED(InstepCheck, .create = create_nothing, .destroy = free), &text),
          STOPPED, "`create` gave null");
}

// C++ destructors of globals run as late as this, after the thread's storage is gone.
static void close_at_exit(void) {
    InstepSummary summary = {.size = sizeof summary};
    EXPECT(instep_advance(NULL) == INSTEP_ERROR_HANDLE && instep_last_error());
    OK(instep_close(match, &summary));
    EXPECT(summary.finished && !strcmp(summary.outcome, "seat 0 wins"));
    puts("every misuse was refused");
}

int main(void) {
    EXPECT(!strcmp(instep_last_error(), ""));
    bad_descriptions();
    structs_that_have_grown();
    bad_calls();
    bad_callbacks();
    bad_files_and_checks();
    OK(solo(&COINS));
    OK(play_out());
    atexit(close_at_exit);
}
