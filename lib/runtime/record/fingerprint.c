/* SipHash-1-3: without the key, a fingerprint cannot be checked against a guess. */
#include "runtime/record/fingerprint.h"

#include "runtime/core/text.h"
#include "runtime/platform/platform.h"

static uint64_t key[2];

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

__attribute__((always_inline)) static inline void stir(uint64_t v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static void absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    stir(v);
    v[0] ^= word;
}

void fingerprint_start(void)
{
    platform_random(key);
}

uint64_t fingerprint_of(const char *value)
{
    if (!value)
        return VALUE_UNSET;
    uint64_t v[4] = {key[0] ^ UINT64_C(0x736f6d6570736575), key[1] ^ UINT64_C(0x646f72616e646f6d),
                     key[0] ^ UINT64_C(0x6c7967656e657261), key[1] ^ UINT64_C(0x7465646279746573)};
    uint64_t word = 0, length = 0;
    for (; *value; value++) {
        word |= (uint64_t)(unsigned char)*value << (8 * (length % 8));
        if (++length % 8 == 0) {
            absorb(v, word);
            word = 0;
        }
    }
    absorb(v, word | length << 56);
    v[2] ^= 0xff;
    for (int round = 0; round < 3; round++)
        stir(v);
    return (v[0] ^ v[1] ^ v[2] ^ v[3]) | 2;
}

uint64_t fingerprint_of_number(uint64_t number)
{
    char digits[24];
    struct text text = text_over(digits, sizeof digits);
    text_add_number(&text, number);
    return fingerprint_of(digits);
}
