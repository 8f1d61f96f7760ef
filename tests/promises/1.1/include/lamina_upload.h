/* Uploads to a 3D texture. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_UPLOAD_H
#define LAMINA_UPLOAD_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_device.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_strategy {
  LAMINA_STRATEGY_AUTO = 0,
  LAMINA_STRATEGY_RING = 1,
  LAMINA_STRATEGY_PACKED = 2,
  LAMINA_STRATEGY_GATHER = 3,
  LAMINA_STRATEGY_BATCH = 4
} lamina_strategy;

typedef struct lamina_upload_options {
  size_t struct_size;
  int32_t strategy; /* a lamina_strategy */
  int32_t threads;
  int32_t gpu_is_busy;
  int32_t reserved; /* 0 */
} lamina_upload_options;

typedef struct lamina_volume_options {
  size_t struct_size;
  /* Room for this many slices, for a stack that will grow. */
  int32_t capacity;
  /* Lets an upload run while the previous ticket's array is sampled. */
  int32_t double_buffered;
} lamina_volume_options;

typedef struct lamina_upload_report {
  size_t struct_size;
  int32_t strategy;
  int32_t slices;
  uint64_t bytes_in;
  uint64_t bytes_on_wire;
  double total_ms;
  double staging_ms;
  double waiting_ms;
  double copying_ms;
  const char* reason;
  const char* bottleneck;
} lamina_upload_report;

/* CUDA's own types: a `struct CUstream_st*` is a `cudaStream_t`, and so on. */
struct CUevent_st;
struct CUstream_st;
struct cudaArray;

/* For your own kernels; see lamina/volume_texture.hpp. Valid while its ticket lives. */
typedef struct lamina_texture {
  size_t struct_size;
  /* Two `cudaTextureObject_t`: one filters, and gives stored numbers divided by `linear_scale`; one gives texels. */
  uint64_t linear;
  uint64_t nearest;
  double linear_scale;
  struct cudaArray* array;
  struct CUevent_st* ready_event;
  int32_t voxel_type;
  int32_t width;
  int32_t height;
  int32_t depth;
  /* If the slices are evenly spaced, the voxel at a point is these rows times (x, y, z, 1) in millimetres. */
  int32_t is_regular;
  double to_grid[3][4];
} lamina_texture;

/* Sends stacks to one GPU. Reuse it: it owns the staging ring, and tunes itself from its timings. */
typedef struct lamina_uploader lamina_uploader;
/* A NULL device stands for the first usable one. */
lamina_status lamina_uploader_create(lamina_device* device, const lamina_upload_options* options,
                                     lamina_uploader** uploader);
void lamina_uploader_release(lamina_uploader* uploader);

/* A stack's voxels on the GPU. It starts empty, and is never evicted. */
typedef struct lamina_volume lamina_volume;
lamina_status lamina_volume_create(const lamina_volume_options* options, lamina_volume** volume);
/* The width, height and depth of the stack that was last sent; all 0 before that. */
lamina_status lamina_volume_get_size(const lamina_volume* volume, int32_t size[3]);
lamina_status lamina_volume_get_device_bytes(const lamina_volume* volume, uint64_t* device_bytes);
/* Waits for the last upload, and copies `count` slices to `out`, with no padding. */
lamina_status lamina_volume_download(const lamina_volume* volume, int32_t first_z, int32_t count, void* out,
                                     size_t out_bytes);
void lamina_volume_release(lamina_volume* volume);

/* An upload in progress. */
typedef struct lamina_ticket lamina_ticket;
/* Starts sending the changes that the volume does not have yet. If `stream` is not NULL, the copies are ordered in it;
 * pass `cudaStreamLegacy` for the default stream. If `ticket` is NULL, waits until the volume is ready. */
lamina_status lamina_upload(lamina_uploader* uploader, const lamina_stack* stack, lamina_volume* volume,
                            struct CUstream_st* stream, lamina_ticket** ticket);
/* Waits until the slices may be rewritten or freed. */
lamina_status lamina_ticket_wait_source_free(const lamina_ticket* ticket);
/* Waits until the volume can be sampled. */
lamina_status lamina_ticket_wait(const lamina_ticket* ticket);
lamina_status lamina_ticket_is_ready(const lamina_ticket* ticket, int32_t* is_ready);
/* Makes later work on the stream wait for the volume. */
lamina_status lamina_ticket_enqueue_wait(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Makes later uploads to the volume, and its release, wait for the work that is now queued on `stream`. */
lamina_status lamina_ticket_protect_until_done(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Gets the volume's texture. Blocks until the slices are staged. */
lamina_status lamina_ticket_get_texture(const lamina_ticket* ticket, lamina_texture* texture);
/* Waits for the upload to finish, and gets its report. */
lamina_status lamina_ticket_get_report(const lamina_ticket* ticket, lamina_upload_report* report);
/* Waits until the slices may be rewritten or freed. The rest of the upload goes on. */
void lamina_ticket_release(lamina_ticket* ticket);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
