/* Upload and render for programs that cannot load CUDA, such as 32-bit ones. The library needs only the C library. It
 * starts a 64-bit `lamina` as a helper, and passes it the slices that changed through 4.5 MiB of shared memory, in
 * mappings of 256 KiB. To send many, a call starts up to seven threads, with stacks of 64 KiB. The helper keeps a copy
 * of the stack, and ends with the bridge or with your process.
 *
 * Any thread may call; the calls on one bridge take turns. Nothing prints, exits or raises a signal. A forked child
 * gets a helper of its own. Zero each struct and set its `struct_size`, which for a stack also stands for its slices;
 * zero is each field's default. */
#ifndef LAMINA_BRIDGE_H
#define LAMINA_BRIDGE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_bridge_status {
  LAMINA_BRIDGE_OK = 0,
  /* The call was wrong, or the helper refused it. Nothing is lost. */
  LAMINA_BRIDGE_REFUSED = 1,
  /* The helper could not be started, or has ended. The next call starts a new one, and sends it the stack again. */
  LAMINA_BRIDGE_HELPER_LOST = 2
} lamina_bridge_status;

typedef struct lamina_bridge_options {
  size_t struct_size;
  /* The path of the lamina program; NULL looks for it in PATH. */
  const char* program;
  /* "cuda" or "cpu"; NULL takes the GPU if there is one. */
  const char* backend;
} lamina_bridge_options;

typedef struct lamina_bridge_slice {
  /* The first voxel of row 0. */
  const void* data;
  /* From one row to the next; 0 for rows with no padding. */
  ptrdiff_t row_stride_bytes;
  /* Both 0 stands for a slope of 1. */
  double slope;
  double intercept;
} lamina_bridge_slice;

typedef struct lamina_bridge_stack {
  size_t struct_size;
  /* "uint8", "int8", "uint16", "int16", "float32" or "rgb8". */
  const char* voxel_type;
  int32_t width;
  int32_t height;
  int32_t depth;
  const lamina_bridge_slice* slices;
  /* In LPS millimetres, as in `lamina::Geometry`. All zeros give an axial stack of 1 mm voxels. */
  double spacing_mm[3];
  double origin_mm[3];
  double x_axis[3];
  double y_axis[3];
  double z_axis[3];
  /* NULL, or three numbers for each slice. */
  const double* slice_positions_mm;
  /* Such as "CT", which chooses the default preset; may be NULL. */
  const char* modality;
} lamina_bridge_stack;

typedef struct lamina_bridge_report {
  size_t struct_size;
  /* The slices that crossed to the helper in this call. */
  int32_t slices_sent;
  /* Whether the helper has the stack on a GPU. */
  int32_t is_on_gpu;
  int32_t helper_process_id;
} lamina_bridge_report;

typedef struct lamina_bridge lamina_bridge;

/* Starts no helper yet. `options` may be NULL. Returns NULL if there is no memory, or `struct_size` is wrong. */
lamina_bridge* lamina_bridge_create(const lamina_bridge_options* options);
/* Ends the helper and frees the bridge. `bridge` may be NULL. */
void lamina_bridge_release(lamina_bridge* bridge);
/* The message of this thread's last failed call. */
const char* lamina_bridge_last_error(void);

/* Replaces the bridge's stack. Copies the description but no voxels: keep them alive until the stack is replaced or the
 * bridge released. They are read only during `upload` and `render`. Only a refusal keeps the old stack. */
lamina_bridge_status lamina_bridge_set_stack(lamina_bridge* bridge, const lamina_bridge_stack* stack);
/* Says that you wrote to `count` slices from `first_z` on. */
lamina_bridge_status lamina_bridge_mark_changed(lamina_bridge* bridge, int32_t first_z, int32_t count);

/* Sends what has changed, and returns when it is on the GPU. `report` may be NULL. */
lamina_bridge_status lamina_bridge_upload(lamina_bridge* bridge, lamina_bridge_report* report);
/* Sends what has changed, and fills `rgba` with rows of 8-bit red, green, blue and straight alpha, top first.
 * `scene_json`, which may be NULL, changes the stack's default preset; its size is not used. */
lamina_bridge_status lamina_bridge_render(lamina_bridge* bridge, const char* scene_json, int32_t width, int32_t height,
                                          uint8_t* rgba, lamina_bridge_report* report);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
