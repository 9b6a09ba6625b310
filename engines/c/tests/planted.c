// Runs the check on Coins with the fault that its argument names.
#include "expect.h"

static void load_without_scores(void *world, InstepBytes state, InstepCall *call) {
    Coins *game = world;
    uint32_t score = game->players[0].score;
    COINS.load(world, state, call);
    game->players[0].score = score;
}

static void step_that_skips(void *world, const InstepFrame *frame, InstepCall *call) {
    COINS.step(world, frame, call);
    if (frame->again && frame->tick == 9) ((Coins *)world)->coin_x ^= 1;
}

static void step_that_fails(void *world, const InstepFrame *frame, InstepCall *call) {
    COINS.step(world, frame, call);
    if (*(const uint8_t *)frame->inputs[0].data == 0xff) instep_fail(call, "all buttons at once");
}

// No fault: the saved bytes hold an address, and the game's own hash leaves it out.
static void save_with_address(void *world, InstepCall *call) {
    COINS.save(world, call);
    instep_write(call, &world, sizeof world);
}

static void load_with_address(void *world, InstepBytes state, InstepCall *call) {
    COINS.load(world, (InstepBytes){state.data, state.size - sizeof world}, call);
}

int main(int argc, char **argv) {
    InstepGame game = COINS;
    EXPECT(argc == 2);
    if (!strcmp(argv[1], "load")) game.load = load_without_scores;
    if (!strcmp(argv[1], "again")) game.step = step_that_skips;
    if (!strcmp(argv[1], "fail")) game.step = step_that_fails;
    if (strstr(argv[1], "address")) game.save = save_with_address, game.load = load_with_address;
    if (!strcmp(argv[1], "address-with-hash")) game.hash = COINS.save;
    const char *report;
    InstepResult passed = instep_check(
        &game, SIZED(InstepCheck, .create = coins_create, .destroy = coins_destroy, .seed_count = 3, .save_in = "findings"),
        &report);
    EXPECT(passed >= 0);
    puts(report);
    return !passed;
}
