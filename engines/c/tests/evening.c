// Two players in one process go through the lobby, talk, a pause, a save, a desync and a rematch.
#include <math.h>
#include <time.h>

#include "expect.h"

typedef struct {
    Coins world;
    char chosen[PLAYERS];
    InstepMatch *match;
    // How often each kind of event has come, and the words, file and first byte of the last.
    struct {
        int count, seat;
        char text[512], path[512], byte;
    } seen[64];
} Peer;

static Peer ann, bob;
static InstepGame game;
static Coins saved;

static void step(void *world, const InstepFrame *frame, InstepCall *call) {
    Peer *peer = world;
    for (uint32_t seat = 0; seat < frame->seat_count; seat++)
        if (frame->choices[seat].data) peer->chosen[seat] = *(const char *)frame->choices[seat].data;
    COINS.step(&peer->world, frame, call);
}

static void advance(Peer *peer) {
    InstepEvent event = {.size = sizeof event};
    if (!peer->match) return;
    EXPECT(instep_wait_and_advance(peer->match, 2) >= 0);
    while (instep_poll_event(peer->match, &event) > 0) {
        __typeof__(peer->seen[0]) *seen = &peer->seen[event.kind];
        seen->count++;
        seen->seat = event.seat;
        seen->byte = event.data.size ? *(const char *)event.data.data : 0;
        snprintf(seen->text, sizeof seen->text, "%s%s", event.name, event.text);
        snprintf(seen->path, sizeof seen->path, "%s", event.path);
    }
}

#define UNTIL(condition)                                                       \
    for (time_t limit = time(NULL) + 60; !(condition); advance(&ann), advance(&bob)) \
        EXPECT(time(NULL) < limit && #condition)
#define SEEN(peer, kind) (peer).seen[INSTEP_EVENT_##kind]
#define BOTH_SEE(kind) UNTIL(SEEN(ann, kind).count && SEEN(bob, kind).count)
#define OPTIONS(who, ...) \
    SIZED(InstepOptions, .name = #who, .storage = #who, .listen = "127.0.0.1:0", .silence_ms = 20000, __VA_ARGS__)

static InstepSeat seat(Peer *peer, uint32_t number) {
    InstepSeat found = {.size = sizeof found};
    EXPECT(instep_seat(peer->match, number, &found) >= 0);
    return found;
}

static const char *ticket(Peer *peer) {
    const char *text;
    EXPECT(instep_ticket(peer->match, false, &text) == 1);
    return text;
}

static bool has_setup(Peer *peer, const char *text) {
    InstepBytes setup;
    return instep_setup(peer->match, &setup) == 1 && setup.size == strlen(text) &&
           !memcmp(setup.data, text, setup.size);
}

static void lobby(void) {
    InstepHosting hosting = {.size = sizeof hosting, .seat_count = 2, .setup = {"cave", 4}};
    OK(instep_host(&game, &ann, &hosting, OPTIONS(ann, .wait_for_ready = true, .choice = {"A", 1}), &ann.match));
    OK(instep_join(&game, &bob, ticket(&ann), OPTIONS(bob, .wait_for_ready = true), &bob.match));
    UNTIL(has_setup(&bob, "cave") && seat(&bob, 1).local == 0);
    FAILS(instep_start(bob.match), REFUSED, "only the host");
    OK(instep_choose(bob.match, 0, "B", 1));
    UNTIL(seat(&ann, 1).choice.size == 1);
    EXPECT(!strcmp(seat(&ann, 1).name, "bob") && seat(&ann, 1).local == -1 && seat(&bob, 0).is_host);

    hosting.seat_count = 5;
    OK(instep_change_match(ann.match, &hosting));
    UNTIL(SEEN(ann, SETUP_REFUSED).count);
    EXPECT(strstr(SEEN(ann, SETUP_REFUSED).text, "1 to 4 players"));
    hosting.seat_count = 3;
    hosting.setup = (InstepBytes){"beach", 5};
    OK(instep_change_match(ann.match, &hosting));
    UNTIL(has_setup(&bob, "beach"));
    EXPECT(seat(&ann, 2).presence == INSTEP_PRESENCE_EMPTY);
    OK(instep_add_bot(ann.match));
    OK(instep_swap_seats(ann.match, 0, 1));
    UNTIL(seat(&bob, 0).local == 0 && seat(&bob, 2).is_bot);

    OK(instep_chat(bob.match, "ready?"));
    BOTH_SEE(CHAT);
    EXPECT(!strcmp(SEEN(ann, CHAT).text, "bobready?") && SEEN(ann, CHAT).seat == 0);
    OK(instep_set_ready(bob.match, true));
    UNTIL(seat(&ann, 0).is_ready);
    EXPECT(!SEEN(ann, STARTED).count);
    OK(instep_set_ready(ann.match, true));
    UNTIL(ann.world.tick > 1 && bob.world.tick > 1);
    EXPECT(!strcmp(ann.chosen, "BA") && !strcmp(bob.chosen, "BA"));
}

static void play_and_save(void) {
    // One command moves Bob by one square, and no more.
    OK(instep_send(bob.match, 0, (uint8_t[]){RIGHT}, 1));
    OK(instep_signal(ann.match, 0, "!", 1));
    BOTH_SEE(SIGNAL);
    EXPECT(SEEN(bob, SIGNAL).byte == '!' && SEEN(bob, SIGNAL).seat == 1);
    UNTIL(SEEN(bob, CUE).byte == 2 && ann.world.players[0].x);
    OK(instep_pause(bob.match, true));
    BOTH_SEE(PAUSED);
    EXPECT(ann.world.players[0].x == 1 && !memcmp(&ann.world, &bob.world, sizeof(Coins)));
    OK(instep_save(bob.match, "slot.save"));
    UNTIL(strstr(SEEN(bob, SAVED).path, "slot.save"));
    saved = bob.world;
    OK(instep_pause(bob.match, false));
    BOTH_SEE(RESUMED);
    OK(instep_leave(bob.match));
    UNTIL(SEEN(ann, LEFT).count);
    EXPECT(!strcmp(SEEN(ann, LEFT).text, "quit") && seat(&ann, 0).presence == INSTEP_PRESENCE_GONE);
    InstepSummary summary = {.size = sizeof summary};
    OK(instep_close(bob.match, NULL));
    OK(instep_close(ann.match, &summary));
    EXPECT(!summary.finished && *summary.save);
    InstepUnfinished found = {.size = sizeof found};
    EXPECT(instep_unfinished(&game, OPTIONS(bob), 0, &found) == 1 && !strcmp(found.name, "bob"));
}

static void resume(void) {
    ann = bob = (Peer){0};
    OK(instep_host(&game, &bob, SIZED(InstepHosting, .resume = "slot.save"), OPTIONS(bob), &bob.match));
    EXPECT(!memcmp(&saved, &bob.world, sizeof saved));
    EXPECT(seat(&bob, 1).presence == INSTEP_PRESENCE_KEPT && !strcmp(seat(&bob, 1).name, "ann"));
    OK(instep_join(&game, &ann, ticket(&bob), OPTIONS(ann), &ann.match));
    UNTIL(ann.world.tick > saved.tick);
    EXPECT(seat(&ann, 1).local == 0 && ann.world.players[0].x == 1);
    OK(instep_set_speed(ann.match, 2));
    BOTH_SEE(SPEED);
    OK(instep_kick(bob.match, 1));
    UNTIL(SEEN(ann, FAILED).count);
    FAILS(instep_close(ann.match, NULL), FAILED, "kicked");
    OK(instep_close(bob.match, NULL));
}

static void desync_and_rematch(void) {
    ann = bob = (Peer){0};
    InstepHosting hosting = {.size = sizeof hosting, .seat_count = 2, .speed = 4};
    OK(instep_host(&game, &ann, &hosting, OPTIONS(ann, .rematches = 1, .played_by_bot = true), &ann.match));
    OK(instep_join(&game, &bob, ticket(&ann), OPTIONS(bob, .rematches = 1, .inject_desync = 50, .rollback = 8), &bob.match));
    BOTH_SEE(RECOVERED);
    // The drill flips the low bit of byte 32 of 64. That is the y of seat 1, who has not moved.
    const char *text;
    BOTH_SEE(DESYNC);
    EXPECT(strstr(SEEN(ann, DESYNC).text, "tick 50, seat 1: players[1].y is 1, the others have 0"));
    OK(instep_read_report(&game, &ann, SEEN(ann, DESYNC).path, &text));
    EXPECT(strstr(text, "\nplayers[1].y: 1 against 0"));
    BOTH_SEE(BACK_IN_LOBBY);
    UNTIL(SEEN(ann, FINISHED).count == 2 && SEEN(bob, FINISHED).count == 2);
    OK(instep_close(ann.match, NULL));
    OK(instep_close(bob.match, NULL));
}

static void replay(const char *path) {
    static Coins straight[MATCH_TICKS + 1];
    Coins world;
    InstepReplay *replay;
    InstepBytes cue;
    uint32_t found = 0;
    OK(instep_replay_open(&COINS, &world, path, &replay));
    for (straight[0] = world; instep_replay_step(replay) > 0; straight[world.tick] = world)
        while (instep_replay_poll_cue(replay, &cue) > 0) found++;
    EXPECT(world.tick == MATCH_TICKS && found && found == world.players[0].score + world.players[1].score);
    for (uint32_t tick = 7, n = 0; n < 20; n++, tick = tick * 31 % MATCH_TICKS) {
        OK(instep_replay_seek(replay, tick));
        EXPECT(!memcmp(&world, &straight[tick], sizeof world));
    }
    OK(instep_replay_close(replay));
    const char *verdict;
    InstepGame frozen = COINS;
    frozen.start = NULL;
    EXPECT(instep_replay_verify(&COINS, &world, path, &verdict) == 1);
    EXPECT(instep_replay_verify(&frozen, &world, path, &verdict) == 0 && strstr(verdict, "diverges"));
}

int main(void) {
    game = COINS;
    game.step = step;
    game.commands = true;
    lobby();
    play_and_save();
    resume();
    desync_and_rematch();
    replay(SEEN(ann, BACK_IN_LOBBY).path);
    puts("the evening went well");
}
