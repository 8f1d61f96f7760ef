/* Downloads from a GPU. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_DOWNLOAD_H
#define LAMINA_DOWNLOAD_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_download_options {
  size_t struct_size;
  int32_t strategy; /* auto, ring or packed */
  int32_t threads;  /* 0 for all cores */
} lamina_download_options;

typedef struct lamina_download_request {
  size_t struct_size;
  /* Set one of these two. */
  const lamina_volume* volume;
  const lamina_buffer* buffer;
  int32_t first_z;
  int32_t count;
  /* If not NULL, the download first waits for the work that is now queued on this stream. */
  struct CUstream_st* stream;
  /* Set either `out`, for all slices with no padding, or `slices`, which has `count` pointers to host memory. */
  void* out;
  size_t out_bytes;
  void* const* slices;
  /* NULL, or the row stride of each of `slices`, as in `lamina_slice`. The padding is left alone. */
  const ptrdiff_t* row_strides_bytes;
} lamina_download_request;

typedef struct lamina_download_report {
  size_t struct_size;
  int32_t strategy;
  int32_t threads;
  uint64_t bytes_out;
  uint64_t bytes_on_wire;
  double total_ms;
  double writing_ms;
  double waiting_ms;
  char reason[256];
  char bottleneck[256];
} lamina_download_report;

/* Copies voxels from one GPU to host memory, bit for bit. Reuse it: it keeps the staging ring. */
typedef struct lamina_downloader lamina_downloader;
lamina_status lamina_downloader_create(lamina_device* device, const lamina_download_options* options,
                                       lamina_downloader** downloader);
/* Returns when the voxels are written. A wrong request writes nothing. `report` may be NULL. */
lamina_status lamina_download(lamina_downloader* downloader, const lamina_download_request* request,
                              lamina_download_report* report);
void lamina_downloader_release(lamina_downloader* downloader);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
