/* GPUs and their memory. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_DEVICE_H
#define LAMINA_DEVICE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_device_info {
  size_t struct_size;
  int32_t index;
  int32_t compute_capability; /* 90 for sm_90 */
  const char* name;
  uint64_t memory_bytes;
} lamina_device_info;

/* One GPU, used through its primary context. No call changes the calling thread's current device. */
typedef struct lamina_device lamina_device;
/* Opens the GPU with this CUDA index, or the first usable one for -1. */
lamina_status lamina_device_open(int32_t index, lamina_device** device);
lamina_status lamina_device_get_info(const lamina_device* device, lamina_device_info* info);
/* Waits for all work on the GPU, on every stream of the process. */
lamina_status lamina_device_wait(lamina_device* device);
void lamina_device_release(lamina_device* device);

typedef enum lamina_memory_purpose {
  /* Sums, for statistics only. */
  LAMINA_MEMORY_ALL_PINNED = -2,
  LAMINA_MEMORY_ALL_DEVICE = -1,
  /* On the GPU. */
  LAMINA_MEMORY_VOLUMES = 0,
  LAMINA_MEMORY_FRAMES = 1,
  LAMINA_MEMORY_TABLES = 2,
  /* Pinned. */
  LAMINA_MEMORY_STAGING = 3,
  LAMINA_MEMORY_SLICES = 4
} lamina_memory_purpose;

typedef struct lamina_memory_statistics {
  size_t struct_size;
  uint64_t live_bytes;
  uint64_t cached_bytes;
  uint64_t peak_bytes;
  /* For the whole pool, whatever the purpose: the requests that went to CUDA, the cache hits, and the budget. */
  uint64_t allocations;
  uint64_t reuses;
  uint64_t budget_bytes;
} lamina_memory_statistics;

#define LAMINA_NO_BUDGET UINT64_MAX

lamina_status lamina_memory_get_statistics(const lamina_device* device, int32_t purpose,
                                           lamina_memory_statistics* statistics);
/* Limits the GPU memory that is live or cached. */
lamina_status lamina_memory_set_budget(lamina_device* device, uint64_t bytes);
/* Gives the cache back to CUDA. `freed_bytes` may be NULL. */
lamina_status lamina_memory_trim(lamina_device* device, uint64_t* freed_bytes);

/* A registered callback. Releasing it unregisters the callback, and waits for its calls on other threads. */
typedef struct lamina_callback lamina_callback;
/* Registers an out-of-memory handler, such as a garbage collector. It runs after Lamina has freed all that it can, on
 * the failing call's thread, with no lock held. It may release any handle that the failing call does not use. The
 * allocation is then tried again. */
lamina_status lamina_memory_on_shortage(lamina_device* device, void (*call)(void* context, uint64_t needed_bytes),
                                        void* context, lamina_callback** callback);
/* Registers an observer, which is told the current use of memory and then each change. It is called on any thread, one
 * call at a time, and must not call Lamina. */
lamina_status lamina_memory_on_change(lamina_device* device,
                                      void (*call)(void* context, int32_t purpose, int64_t live_bytes,
                                                   int64_t cached_bytes),
                                      void* context, lamina_callback** callback);
void lamina_callback_release(lamina_callback* callback);

/* Host memory that the GPU can read in place, while this lives. */
typedef struct lamina_pinned lamina_pinned;
/* Allocates page-locked memory, not zeroed. `*data` is valid until `*pinned` is released. */
lamina_status lamina_pinned_allocate(lamina_device* device, size_t bytes, void** data, lamina_pinned** pinned);
/* Locks the pages of the slices that the stack has now. They must stay allocated until the release. */
lamina_status lamina_pinned_register(lamina_device* device, const lamina_stack* stack, lamina_pinned** pinned);
void lamina_pinned_release(lamina_pinned* pinned);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
