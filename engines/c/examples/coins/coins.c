// The rules, and the callbacks through which instep plays them.
#include "coins.h"

#include <stdlib.h>
#include <string.h>

static void drop_coin(Coins *game) {
    game->chance = game->chance * 1664525u + 1013904223u;
    game->coin_x = (game->chance >> 16) % BOARD;
    game->coin_y = (game->chance >> 24) % BOARD;
}

static void start(void *world, InstepStart *start, InstepCall *call) {
    (void)call;
    Coins *game = world;
    *game = (Coins){.chance = (uint32_t)start->seed};
    for (uint32_t seat = 0; seat < PLAYERS; seat++) game->players[seat].x = seat * 4;
    drop_coin(game);
}

static void step(void *world, const InstepFrame *frame, InstepCall *call) {
    Coins *game = world;
    game->tick++;
    for (uint32_t seat = 0; seat < frame->seat_count; seat++) {
        uint8_t pad = *(const uint8_t *)frame->inputs[seat].data;
        uint32_t *x = &game->players[seat].x, *y = &game->players[seat].y;
        *x = (*x + !!(pad & RIGHT) - !!(pad & LEFT)) % BOARD;
        *y = (*y + !!(pad & DOWN) - !!(pad & UP)) % BOARD;
        if (*x == game->coin_x && *y == game->coin_y) {
            uint8_t finder = (uint8_t)seat;
            instep_cue(call, &finder, 1);
            game->players[seat].score++;
            drop_coin(game);
        }
    }
}

static void save(void *world, InstepCall *call) {
    instep_write(call, world, sizeof(Coins));
}

static void load(void *world, InstepBytes state, InstepCall *call) {
    if (state.size == sizeof(Coins)) memcpy(world, state.data, state.size);
    else instep_fail(call, "this is no state of Coins");
}

static void describe(void *world, InstepBytes state, InstepCall *call) {
    (void)world;
    Coins game = {0};
    load(&game, state, call);
    instep_field_int(call, "tick", game.tick);
    instep_field_int(call, "chance", game.chance);
    instep_field_int(call, "coin_x", game.coin_x);
    instep_field_int(call, "coin_y", game.coin_y);
    instep_field_list(call, "players");
    for (int seat = 0; seat < PLAYERS; seat++) {
        instep_field_record(call, NULL);
        instep_field_int(call, "x", game.players[seat].x);
        instep_field_int(call, "y", game.players[seat].y);
        instep_field_int(call, "score", game.players[seat].score);
        instep_field_end(call);
    }
    instep_field_end(call);
}

static const char *outcome(void *world, InstepCall *call) {
    (void)call;
    static const char *const WINS[] = {"seat 0 wins", "seat 1 wins", "seat 2 wins", "seat 3 wins"};
    const Coins *game = world;
    int best = 0;
    for (int seat = 1; seat < PLAYERS; seat++)
        if (game->players[seat].score > game->players[best].score) best = seat;
    return game->tick >= MATCH_TICKS ? WINS[best] : NULL;
}

uint8_t coins_chase(const Coins *game, uint32_t seat) {
    uint32_t x = game->players[seat].x, y = game->players[seat].y;
    return (x < game->coin_x ? RIGHT : x > game->coin_x ? LEFT : 0) |
           (y < game->coin_y ? DOWN : y > game->coin_y ? UP : 0);
}

static void bot(void *world, uint32_t seat, uint64_t random, InstepCall *call) {
    uint8_t pad = random % 4 ? coins_chase(world, seat) : 0;
    instep_write(call, &pad, 1);
}

void *coins_create(void *context, InstepCall *call) {
    (void)context, (void)call;
    return calloc(1, sizeof(Coins));
}

void coins_destroy(void *world) {
    free(world);
}

static const InstepControl CONTROLS[] = {{INSTEP_CONTROL_BUTTONS, 1}, {0, 0}};

const InstepGame COINS = {
    .size = sizeof(InstepGame),
    .name = "coins",
    .rules_version = 1,
    .max_players = PLAYERS,
    .input_size = 1,
    .controls = CONTROLS,
    .step = step,
    .save = save,
    .load = load,
    .start = start,
    .describe = describe,
    .outcome = outcome,
    .bot = bot,
};
