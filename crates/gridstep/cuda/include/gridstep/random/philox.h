// Philox 4x32 with ten rounds, of Salmon, Moraes, Dror and Shaw. The upper half of its counter picks the sequence.
#pragma once

#include "../../vector_types.h"
#include "../attributes.h"

namespace __gridstep {
struct philox {
    unsigned long long key, position, sequence;
    uint4 block;
    unsigned used;

    __GRIDSTEP_BOTH void refill() {
        block = {unsigned(position), unsigned(position >> 32), unsigned(sequence), unsigned(sequence >> 32)};
        unsigned low = unsigned(key), high = unsigned(key >> 32);
        for (int round = 0; round < 10; round++, low += 0x9e3779b9, high += 0xbb67ae85) {
            const unsigned long long x = 0xd2511f53ull * block.x, z = 0xcd9e8d57ull * block.z;
            block = {unsigned(z >> 32) ^ block.y ^ low, unsigned(z), unsigned(x >> 32) ^ block.w ^ high, unsigned(x)};
        }
    }
    __GRIDSTEP_BOTH void seed(unsigned long long value) {
        key = value, position = sequence = used = 0;
        refill();
    }
    __GRIDSTEP_BOTH unsigned next() {
        const unsigned word = used == 0 ? block.x : used == 1 ? block.y : used == 2 ? block.z : block.w;
        skip(1);
        return word;
    }
    __GRIDSTEP_BOTH void skip(unsigned long long count) {
        const unsigned long long blocks = count / 4 + (used + count % 4) / 4;
        used = (used + count) % 4;
        position += blocks;
        if (blocks) skip_sequences(position < blocks);
    }
    __GRIDSTEP_BOTH void skip_sequences(unsigned long long count) {
        sequence += count;
        refill();
    }
};
} // namespace __gridstep
