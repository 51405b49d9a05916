#include "evaluate/twister.h"

void twister_seed(twister *state, uint32_t seed)
{
    state->next = 0;
    for (uint32_t i = 0; i < TWISTER_WORDS; i++) {
        state->words[i] = seed;
        seed = 1812433253U * (seed ^ seed >> 30) + i + 1;
    }
}

static uint32_t next_bits(twister *state)
{
    uint32_t *words = state->words;
    const int at = state->next;
    state->next = (at + 1) % TWISTER_WORDS;
    const uint32_t joined = (words[at] & 0x80000000U) | (words[state->next] & 0x7fffffffU);
    words[at] = words[(at + 397) % TWISTER_WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908b0dfU;

    uint32_t bits = words[at];
    bits ^= bits >> 11;
    bits ^= bits << 7 & 0x9d2c5680U;
    bits ^= bits << 15 & 0xefc60000U;
    return bits ^ bits >> 18;
}

uint32_t twister_below(twister *state, uint32_t bound)
{
    const uint32_t mask = UINT32_MAX >> __builtin_clz(bound - 1);
    for (;;) {
        const uint32_t drawn = next_bits(state) & mask;
        if (drawn < bound)
            return drawn;
    }
}
