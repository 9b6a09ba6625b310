// What the C tests share.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../examples/coins/coins.h"

#define EXPECT(condition)                                                              \
    do {                                                                               \
        if (condition) break;                                                          \
        fprintf(stderr, "%s:%d: expected %s\nthe last error: %s\n", __FILE__, __LINE__, \
                #condition, instep_last_error());                                      \
        _Exit(1);                                                                      \
    } while (0)

#define OK(call) EXPECT((call) == 0)

// The call fails with this code, and its message has these words.
#define FAILS(call, code, words) \
    EXPECT((call) == INSTEP_ERROR_##code && strstr(instep_last_error(), words))

#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
