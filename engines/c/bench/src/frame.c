// The game and the frame of main.rs, through the C interface.
#include <instep.h>
#include <stdlib.h>
#include <string.h>

static uint8_t state[64];
static InstepMatch *match;

static void step(void *world, const InstepFrame *frame, InstepCall *call) {
    state[frame->tick % sizeof state] += *(const uint8_t *)frame->inputs[0].data;
}

static void save(void *world, InstepCall *call) {
    instep_write(call, state, sizeof state);
}

static void load(void *world, InstepBytes saved, InstepCall *call) {
    memcpy(state, saved.data, sizeof state);
}

void c_open(uint32_t tick_rate) {
    InstepGame game = {.size = sizeof game, .name = "sum", .input_size = 1, .tick_rate = tick_rate,
                       .step = step, .save = save, .load = load};
    InstepHosting hosting = {.size = sizeof hosting, .seat_count = 1};
    InstepOptions options = {.size = sizeof options, .no_storage = true};
    if (instep_solo(&game, NULL, &hosting, &options, &match) < 0) abort();
}

uint32_t c_frame(uint8_t pad) {
    InstepEvent event = {.size = sizeof event};
    InstepStatus status = {.size = sizeof status};
    if (instep_hold(match, 0, &pad, 1) < 0 || instep_advance(match) < 1) abort();
    while (instep_poll_event(match, &event) > 0) {}
    instep_status(match, &status);
    return status.tick;
}

void c_close(void) {
    instep_close(match, NULL);
}
