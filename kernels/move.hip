// Copies many small buffers between pinned host memory and GPU memory in one launch.
#include "device.h"

// Each group takes one slot. list is in host memory, and is a ring of `capacity` slot numbers.
KERNEL move_slots(u64 *to, const u64 *from, const u32 *list, u64 start, u64 capacity, u64 stride, u64 words) {
  u64 base = list[(start + group_index()) % capacity] * stride;
  // Loads from the host take a microsecond, so each thread has two under way.
  for (u64 i = thread_index(); i < words; i += 2 * GROUP_SIZE) {
    u64 j = i + GROUP_SIZE < words ? i + GROUP_SIZE : i;
    u64 first = from[base + i], second = from[base + j];
    to[base + i] = first;
    to[base + j] = second;
  }
}
