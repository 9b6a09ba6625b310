// Plays Coins online without a window. Its player chases the coin.
//
//   coins host [LISTEN [ADVERTISE...]]    coins join TICKET    coins verify REPLAY    coins check
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#endif

#include "coins.h"

// Stands in for drawing and waiting for the screen.
static void next_frame(void) {
#ifdef _WIN32
    Sleep(16);
#else
    nanosleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
#endif
}

static InstepResult must(InstepResult result) {
    if (result >= 0) return result;
    fprintf(stderr, "error: %s\n", instep_last_error());
    exit(1);
}

static int play(InstepMatch *match, const Coins *world) {
    InstepEvent event = {.size = sizeof event};
    int seat = -1, coins = 0;
    while (must(instep_advance(match))) {
        while (must(instep_poll_event(match, &event))) {
            if (event.kind == INSTEP_EVENT_STARTED && event.seats) {
                for (seat = 0; !(event.seats >> seat & 1);) seat++;
                instep_chat(match, "good luck from C");
            }
            if (event.kind == INSTEP_EVENT_CUE) coins++;
            if (event.kind == INSTEP_EVENT_CUE_CANCELLED) coins--;
            if (event.kind == INSTEP_EVENT_CHAT) printf("%s says: %s\n", event.name, event.text);
            if (event.kind == INSTEP_EVENT_DESYNC) printf("desync: %s\n", event.text);
        }
        if (seat >= 0) {
            uint8_t pad = coins_chase(world, (uint32_t)seat);
            instep_hold(match, 0, &pad, sizeof pad);
        }
        next_frame();
    }
    InstepSummary summary = {.size = sizeof summary};
    must(instep_close(match, &summary));
    printf("%s, %d coins found\nhash %s\nreplay %s\n", summary.outcome, coins, summary.hash,
           summary.replay);
    return !summary.finished || summary.desyncs;
}

int main(int argc, char **argv) {
    const char *command = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : NULL, *text;
    InstepOptions options = {.size = sizeof options, .name = command, .rollback = 8};
    InstepMatch *match;
    Coins world = {0};
    setvbuf(stdout, NULL, _IONBF, 0);

    if (!strcmp(command, "host")) {
        InstepHosting hosting = {.size = sizeof hosting, .seat_count = 2, .seed = time(NULL)};
        options.listen = argument;
        options.advertise = argument ? (const char *const *)argv + 3 : NULL;
        must(instep_host(&COINS, &world, &hosting, &options, &match));
        must(instep_ticket(match, false, &text));
        printf("ticket %s\n", text);
        return play(match, &world);
    }
    if (!strcmp(command, "join")) {
        must(instep_join(&COINS, &world, argument, &options, &match));
        return play(match, &world);
    }
    InstepCheck check = {.size = sizeof check, .create = coins_create, .destroy = coins_destroy};
    bool passed = false;
    if (!strcmp(command, "check")) passed = must(instep_check(&COINS, &check, &text));
    else if (strcmp(command, "verify")) text = "give host, join TICKET, verify REPLAY or check";
    else passed = must(instep_replay_verify(&COINS, &world, argument, &text));
    puts(text);
    return !passed;
}
