"""Prints the golden values of rng.rs, from the algorithms' definitions in unbounded integers."""

WORD = 2**64


def splitmix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % WORD
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % WORD
        z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
        yield z ^ z >> 31


def below(draws, count):
    for draw in draws:
        high, low = divmod(draw * count, WORD)
        if low >= WORD % count:
            return high


def show(name, draw, times):
    draws = splitmix(42)
    print(name, [draw(draws) for _ in range(times)])


def shuffled(draws):
    items = list(range(10))
    for last in range(9, 0, -1):
        other = below(draws, last + 1)
        items[last], items[other] = items[other], items[last]
    return items


show("next_u64", next, 3)
show("below(1000)", lambda d: below(d, 1000), 8)
show("range(-3..=3)", lambda d: below(d, 7) - 3, 8)
show("range(0..=1 << 63)", lambda d: below(d, 2**63 + 1), 4)
show("fraction", lambda d: below(d, 65536), 4)
show("chance(1, 3)", lambda d: below(d, 3) < 1, 8)
show("choose", lambda d: "abcde"[below(d, 5)], 8)
show("weighted", lambda d: "abbbdddddd"[below(d, 10)], 8)
show("shuffle", shuffled, 1)
