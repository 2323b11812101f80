// Fills and checks the `unique` pattern in GPU memory. internal/pattern is its twin for the host.
//
// A group takes one 4 KiB block of the file at a time, and each thread the same two words of every
// block. A buffer may start and end anywhere in a block, on a multiple of 8 bytes.
#include "device.h"

#define BLOCK_WORDS 512
#define HEADER_WORDS 4
#define WORDS_PER_THREAD (BLOCK_WORDS / GROUP_SIZE)
#define MAGIC 0x48434e4542534447ull
#define GOLDEN 0x9e3779b97f4a7c15ull

// All zero means that nothing is wrong, so the lowest word is kept as its complement.
typedef struct {
  u64 count, not_lowest, highest;
} WrongWords;

DEVICE u64 mix(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

DEVICE u64 unique_word(u64 key, u64 tag, u64 seed, u64 block, u32 word) {
  if (word < HEADER_WORDS) {
    return word == 0 ? MAGIC : word == 1 ? tag : word == 2 ? seed : block * BLOCK_WORDS * 8;
  }
  u64 x = mix((word + 1) * GOLDEN) ^ mix(key + block * GOLDEN);
  return (x & 0xffffffff) * (x >> 32) ^ (x << 16 | x >> 48);
}

// buffer holds `words` words of the file, from word `first` on.
KERNEL fill_unique(u64 *buffer, u64 first, u64 words, u64 key, u64 tag, u64 seed, u64 groups) {
  for (u64 block = first / BLOCK_WORDS + group_index(); block * BLOCK_WORDS < first + words; block += groups) {
    for (u32 k = 0; k < WORDS_PER_THREAD; k++) {
      u32 word = k * GROUP_SIZE + thread_index();
      u64 i = block * BLOCK_WORDS + word - first; // wraps to a huge value before the buffer's start
      if (i < words) {
        buffer[i] = unique_word(key, tag, seed, block, word);
      }
    }
  }
}

// wrong is in device memory. alarm is in host memory and takes a plain store, which spares the host
// any copy while the data is good; atomics do not work on host memory over every PCIe link.
KERNEL verify_unique(const u64 *buffer, u64 first, u64 words, u64 key, u64 tag, u64 seed, u64 groups,
                     WrongWords *wrong, u64 *alarm) {
  u64 count = 0, lowest = 0, highest = 0;
  for (u64 block = first / BLOCK_WORDS + group_index(); block * BLOCK_WORDS < first + words; block += groups) {
    // Loading before any comparison keeps both loads in flight together.
    u64 found[WORDS_PER_THREAD];
    for (u32 k = 0; k < WORDS_PER_THREAD; k++) {
      u64 i = block * BLOCK_WORDS + k * GROUP_SIZE + thread_index() - first;
      found[k] = buffer[i < words ? i : 0];
    }
    for (u32 k = 0; k < WORDS_PER_THREAD; k++) {
      u32 word = k * GROUP_SIZE + thread_index();
      u64 i = block * BLOCK_WORDS + word - first;
      if (i < words && found[k] != unique_word(key, tag, seed, block, word)) {
        lowest = count++ ? lowest : i;
        highest = i;
      }
    }
  }
  if (count) {
    atomic_add(&wrong->count, count);
    atomic_max(&wrong->not_lowest, ~lowest);
    atomic_max(&wrong->highest, highest);
    *alarm = 1;
  }
}
