// Coins: up to four players race for a coin on a small board.
#ifndef COINS_H
#define COINS_H

#include <instep.h>

enum { BOARD = 16, PLAYERS = 4, MATCH_TICKS = 360 };
// An input is one byte of these.
enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

// The whole state. It has no pointers and no padding, so its bytes can be saved as they are.
typedef struct {
    uint32_t tick, chance, coin_x, coin_y;
    struct {
        uint32_t x, y, score;
    } players[PLAYERS];
} Coins;

extern const InstepGame COINS;

// The buttons that lead `seat` towards the coin.
uint8_t coins_chase(const Coins *game, uint32_t seat);

// For the check.
void *coins_create(void *context, InstepCall *call);
void coins_destroy(void *world);

#endif
