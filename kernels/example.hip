// Each team reads a stretch of the file, adds 1 to every word once all teams have theirs, and writes it back.
#include "io.h"

KERNEL increment_file(IoQueue *queue, u64 *teams_that_have_read) {
  enum { SLOTS = 4 };
  IoTeam team;
  if (!io_join(queue, &team)) {
    return;
  }
  IoRequest reads[SLOTS];
  for (u32 slot = 0; slot < SLOTS; slot++) {
    reads[slot] = (IoRequest){(team.index * SLOTS + slot) * io_size(&team), slot, 1};
  }
  io_post_list(&team, reads, 1);
  io_post_part(&team, reads, 1, SLOTS - 1);
  io_signal(&team, teams_that_have_read, 1);

  IoStatus status = io_wait_signal(&team, teams_that_have_read, team.teams);
  for (u32 slot = 0; slot < SLOTS && status == IO_DONE; slot++) {
    u64 *words = (u64 *)io_buffer(&team, slot);
    for (u64 i = team.rank; i < io_size(&team) / 8; i += team.size) {
      words[i]++;
    }
    io_write(&team, slot, reads[slot].offset);
    status = io_wait(&team, slot);
  }
  io_leave(&team);
}
