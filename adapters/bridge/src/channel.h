/* A stream of bytes between the bridge and its helper, who take turns to speak. The bytes pass through shared slots; a
 * socket carries only how many a slot holds, and a 0 back when it is free again. */
#ifndef LAMINA_BRIDGE_CHANNEL_H
#define LAMINA_BRIDGE_CHANNEL_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each slot is a mapping of its own, as a crowded address space may have no room for all in one piece. */
enum { lamina_slot_bytes = 256 << 10, lamina_slots_each_way = 2 };

/* One core copies at a tenth of the bus's speed, so slices travel on several channels, the lanes. Only lane 0 has a way
 * back, and it carries everything else. */
enum {
  lamina_lane_count = 8,
  lamina_shared_bytes = (lamina_lane_count + 1) * lamina_slots_each_way * lamina_slot_bytes
};

typedef struct lamina_channel {
  int socket;
  unsigned char* outgoing[lamina_slots_each_way];
  unsigned char* incoming[lamina_slots_each_way];
  /* These count slots, and the next three bytes of the present one. */
  unsigned sent, freed, received;
  uint32_t written, held, taken;
} lamina_channel;

/* All return false if the other side has gone. `open` takes over the socket even then, but not the shared memory. */
bool lamina_channel_open(lamina_channel* channel, int socket, int memory, int lane, bool is_helper);
void lamina_channel_close(lamina_channel* channel);
bool lamina_channel_write(lamina_channel* channel, const void* bytes, size_t count);
/* Ends a turn to speak. */
bool lamina_channel_flush(lamina_channel* channel);
/* With NULL, it drops the bytes. */
bool lamina_channel_read(lamina_channel* channel, void* bytes, size_t count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
