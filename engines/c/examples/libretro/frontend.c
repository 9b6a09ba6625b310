// Online play for any libretro core that can save its state. It has no window: its player presses
// random buttons. For Linux.
//
//   frontend CORE ROM host TICKS | join TICKET | watch TICKET | replay FILE | check TICKS
//       [--name NAME] [--listen HOST:PORT] [--advertise HOST:PORT] [--poke TICK:ADDRESS]
//       [--seek TICK]
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <instep.h>
#include <libretro.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The world is a core's handle from dlopen.
#define CORE(function) ((__typeof__(&function))dlsym(world, #function))

static InstepBytes core_file, rom;
static const char *rom_path;
static unsigned poke_tick, poke_address, seek_tick;
// libretro's callbacks take no pointer, so they find the frame in progress here.
static _Thread_local const InstepFrame *playing;

static bool environment(unsigned question, void *answer) {
    if (question != RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY)
        return question == RETRO_ENVIRONMENT_SET_PIXEL_FORMAT;
    *(const char **)answer = ".";
    return true;
}

static int16_t input_state(unsigned port, unsigned device, unsigned index, unsigned button) {
    if (!playing || port >= playing->seat_count || device != RETRO_DEVICE_JOYPAD || index) return 0;
    const uint8_t *pad = playing->inputs[port].data;
    return button < 16 && pad[button / 8] >> button % 8 & 1;
}

// A frontend with a window would show and play these, unless `playing->again` is set.
static void video(const void *pixels, unsigned width, unsigned height, size_t pitch) {}
static void sample(int16_t left, int16_t right) {}
static size_t samples(const int16_t *sound, size_t count) { return count; }
static void input_poll(void) {}

// A core keeps its state in globals, so each world loads a copy of the library's file.
static void *create(void *context, InstepCall *call) {
    char copy[] = P_tmpdir "/core-XXXXXX";
    int file = mkstemp(copy);
    if (write(file, core_file.data, core_file.size) != (ssize_t)core_file.size) err(1, "%s", copy);
    close(file);
    void *world = dlopen(copy, RTLD_NOW | RTLD_LOCAL);
    unlink(copy);
    if (!world || !CORE(retro_init)) errx(1, "this is no libretro core: %s", dlerror());
    CORE(retro_set_environment)(environment);
    CORE(retro_set_video_refresh)(video);
    CORE(retro_set_audio_sample)(sample);
    CORE(retro_set_audio_sample_batch)(samples);
    CORE(retro_set_input_poll)(input_poll);
    CORE(retro_set_input_state)(input_state);
    CORE(retro_init)();
    struct retro_game_info game = {.path = rom_path, .data = rom.data, .size = rom.size};
    if (!CORE(retro_load_game)(&game)) errx(1, "the core cannot load %s", rom_path);
    for (unsigned port = 0; port < 2; port++)
        CORE(retro_set_controller_port_device)(port, RETRO_DEVICE_JOYPAD);
    // If Nestopia loads a state before its first frame, it plays on differently.
    CORE(retro_run)();
    return world;
}

static void destroy(void *world) {
    CORE(retro_unload_game)();
    CORE(retro_deinit)();
    dlclose(world);
}

static void step(void *world, const InstepFrame *frame, InstepCall *call) {
    playing = frame;
    CORE(retro_run)();
    playing = NULL;
    if (frame->tick == poke_tick && poke_address < CORE(retro_get_memory_size)(RETRO_MEMORY_SYSTEM_RAM))
        ((uint8_t *)CORE(retro_get_memory_data)(RETRO_MEMORY_SYSTEM_RAM))[poke_address] ^= 0x5a;
}

// A copy of the RAM comes first, so that an offset in a desync report is an address.
static void save(void *world, InstepCall *call) {
    instep_write(call, CORE(retro_get_memory_data)(RETRO_MEMORY_SYSTEM_RAM),
                 CORE(retro_get_memory_size)(RETRO_MEMORY_SYSTEM_RAM));
    size_t size = CORE(retro_serialize_size)();
    void *state = instep_reserve(call, size);
    if (state && !CORE(retro_serialize)(state, size)) instep_fail(call, "the core cannot save");
}

static void load(void *world, InstepBytes state, InstepCall *call) {
    size_t ram = CORE(retro_get_memory_size)(RETRO_MEMORY_SYSTEM_RAM);
    if (state.size < ram || !CORE(retro_unserialize)((const char *)state.data + ram, state.size - ram))
        instep_fail(call, "the core refuses the state");
}

static InstepResult must(InstepResult result) {
    if (result < 0) errx(1, "%s", instep_last_error());
    return result;
}

static int play(InstepMatch *match, bool presses) {
    InstepEvent event = {.size = sizeof event};
    InstepStats stats = {.size = sizeof stats};
    uint64_t rollbacks = 0;
    for (uint32_t second = 0; must(instep_advance(match)); usleep(16000)) {
        uint8_t pad[2] = {rand() & ~(1 << RETRO_DEVICE_ID_JOYPAD_SELECT), rand() & 1};
        if (presses && rand() % 8 == 0) instep_hold(match, 0, pad, sizeof pad);
        while (must(instep_poll_event(match, &event))) {
            if (event.kind == INSTEP_EVENT_STARTED) printf("started at %u\n", event.tick);
            if (event.kind == INSTEP_EVENT_LEFT) printf("seat %d %s\n", event.seat, event.text);
            if (event.kind == INSTEP_EVENT_JOINED) printf("seat %d is back\n", event.seat);
            if (event.kind == INSTEP_EVENT_DESYNC) printf("desync: %s\n", event.text);
        }
        must(instep_stats(match, &stats));
        if (stats.rollbacks > rollbacks) rollbacks = stats.rollbacks;
        if (stats.confirmed / 60 > second) printf("tick %u has %s\n", stats.confirmed, stats.hash);
        second = stats.confirmed / 60;
    }
    InstepSummary end = {.size = sizeof end};
    must(instep_close(match, &end));
    printf("rollbacks %ju\ndesyncs %u\nhash %s\nreplay %s\n", (uintmax_t)rollbacks, end.desyncs,
           end.hash, end.replay);
    return !end.finished;
}

// Verifies a replay, and then seeks to its end and back to `seek_tick`.
static int review(const InstepGame *game, const char *path) {
    const char *verdict;
    bool verified = must(instep_replay_verify(game, create(NULL, NULL), path, &verdict));
    puts(verdict);
    InstepReplay *replay;
    InstepReplayInfo at = {.size = sizeof at};
    must(instep_replay_open(game, create(NULL, NULL), path, &replay));
    for (int pass = 0; pass < 2; pass++) {
        must(instep_replay_seek(replay, pass ? seek_tick : UINT32_MAX));
        must(instep_replay_info(replay, &at));
        printf("tick %u has %s\n", at.tick, at.hash);
    }
    must(instep_replay_close(replay));
    return !verified;
}

static InstepBytes map(const char *path) {
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &about)) err(1, "%s", path);
    void *data = mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED) err(1, "%s", path);
    return (InstepBytes){data, about.st_size};
}

int main(int argc, char **argv) {
    const char *advertise[2] = {0}, *text;
    InstepOptions options = {.size = sizeof options, .rollback = 8, .advertise = advertise};
    const struct option flags[] = {{"name", 1, NULL, 'n'}, {"listen", 1, NULL, 'l'},
                                   {"advertise", 1, NULL, 'a'}, {"poke", 1, NULL, 'p'},
                                   {"seek", 1, NULL, 's'}, {0}};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'n') options.name = optarg;
        if (flag == 'l') options.listen = optarg;
        if (flag == 'a') advertise[0] = optarg;
        if (flag == 'p' && sscanf(optarg, "%u:%u", &poke_tick, &poke_address) != 2) errx(2, "bad poke");
        if (flag == 's') seek_tick = atoi(optarg);
        if (flag == '?') return 2;
    }
    if (argc - optind != 4) errx(2, "give CORE ROM host|join|watch|replay|check VALUE");
    const char *command = argv[optind + 2], *value = argv[optind + 3];
    core_file = map(argv[optind]);
    rom = map(rom_path = argv[optind + 1]);
    // Nestopia saves sound registers that it has never set. This makes malloc hand out zeros.
    mallopt(M_PERTURB, 0xff);
    setlinebuf(stdout);
    srand(getpid());

    InstepGame game = {.size = sizeof game, .name = "libretro", .content = rom, .max_players = 2,
                       .input_size = 2, .step = step, .save = save, .load = load,
                       .controls = (InstepControl[]){{INSTEP_CONTROL_BUTTONS, 2}, {0, 0}}};
    InstepHosting hosting = {.size = sizeof hosting, .seat_count = 2, .max_ticks = atoi(value)};
    InstepCheck check = {.size = sizeof check, .create = create, .destroy = destroy,
                         .seed_count = 1, .max_ticks = atoi(value)};
    InstepMatch *match;
    if (!strcmp(command, "replay")) return review(&game, value);
    if (!strcmp(command, "check")) {
        bool passed = must(instep_check(&game, &check, &text));
        puts(text);
        return !passed;
    }
    bool watches = !strcmp(command, "watch");
    void *world = create(NULL, NULL);
    if (watches) must(instep_spectate(&game, world, value, &options, &match));
    else if (!strcmp(command, "join")) must(instep_join(&game, world, value, &options, &match));
    else if (!strcmp(command, "host")) must(instep_host(&game, world, &hosting, &options, &match));
    else errx(2, "there is no command '%s'", command);
    if (must(instep_ticket(match, false, &text))) printf("ticket %s\n", text);
    return play(match, !watches);
}
