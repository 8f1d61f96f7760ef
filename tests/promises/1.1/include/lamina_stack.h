/* Stacks, their snapshots and their edits. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_STACK_H
#define LAMINA_STACK_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_voxel_type {
  LAMINA_UINT8 = 0,
  LAMINA_INT8 = 1,
  LAMINA_UINT16 = 2,
  LAMINA_INT16 = 3,
  LAMINA_FLOAT32 = 4,
  LAMINA_RGB8 = 5
} lamina_voxel_type;

/* One image in host memory. Lamina never writes to it and never moves it. */
typedef struct lamina_slice {
  size_t struct_size;
  const void* data;
  /* Negative for an image stored bottom-up; 0 for rows with no padding. */
  ptrdiff_t row_stride_bytes;
  /* A value is stored * slope + intercept. If both are 0, the slope is 1. With any other intercept, set the slope too:
   * a slope of 0 makes every value equal to the intercept. */
  double slope;
  double intercept;
  /* If set, `release(owner)` is called once, on any thread, when Lamina no longer needs the slice; but not if the call
   * that was given the slice fails. If NULL, keep the slice alive yourself during each call that is given its stack,
   * and for an upload until `lamina_ticket_wait_source_free` returns. */
  void (*release)(void* owner);
  void* owner;
} lamina_slice;

/* In LPS millimetres. An array of zeros stands for the default: an axial stack of 1 mm voxels. */
typedef struct lamina_geometry {
  size_t struct_size;
  double spacing_mm[3];
  /* The centre of the first voxel. */
  double origin_mm[3];
  /* The directions in which the column, the row and the slice number grow. */
  double x_axis[3];
  double y_axis[3];
  double z_axis[3];
  /* NULL, or x, y and z of each slice's first voxel, in place of `origin_mm` and `z_axis`. */
  const double* slice_positions_mm;
} lamina_geometry;

typedef struct lamina_stack_info {
  size_t struct_size;
  int32_t voxel_type; /* a lamina_voxel_type */
  int32_t width;
  int32_t height;
  int32_t depth;
  /* Such as "CT" and "HU"; NULL or empty if unknown. */
  const char* modality;
  const char* unit;
} lamina_stack_info;

/* A box of voxels. Each array is in the order column, row, slice. */
typedef struct lamina_box {
  size_t struct_size;
  int32_t first[3];
  int32_t count[3];
} lamina_box;

typedef struct lamina_stack lamina_stack;

/* Makes a stack of `info->depth` slices, and copies no voxel. `geometry` may be NULL. */
lamina_status lamina_stack_borrow(const lamina_stack_info* info, const lamina_slice* slices,
                                  const lamina_geometry* geometry, lamina_stack** stack);
/* The built-in, synthetic chest CT. */
lamina_status lamina_stack_phantom(lamina_stack** stack);
void lamina_stack_release(lamina_stack* stack);

lamina_status lamina_stack_get_info(const lamina_stack* stack, lamina_stack_info* info);
/* Gets the geometry, with axes of length 1 and `slice_positions_mm` set to NULL. */
lamina_status lamina_stack_get_geometry(const lamina_stack* stack, lamina_geometry* geometry);
/* Gets slice `z` and the centre of its first voxel; either result may be NULL. The data is valid while the stack has
 * that slice, and `release` is NULL. If another thread may edit the stack, use a snapshot instead. */
lamina_status lamina_stack_get_slice(const lamina_stack* stack, int32_t z, lamina_slice* slice, double position_mm[3]);

/* One version of a stack. While it lives, its slices stay valid and `lamina_stack_edit` waits, so hold it only while
 * you read, and hold one at a time. On the thread that took it, `lamina_stack_edit` fails instead of waiting. */
typedef struct lamina_snapshot lamina_snapshot;
/* Takes a snapshot, after waiting for any edit in progress. */
lamina_status lamina_stack_snapshot(const lamina_stack* stack, lamina_snapshot** snapshot);
/* These three work like the `lamina_stack_get_` calls, on the snapshot's version. */
lamina_status lamina_snapshot_get_info(const lamina_snapshot* snapshot, lamina_stack_info* info);
lamina_status lamina_snapshot_get_geometry(const lamina_snapshot* snapshot, lamina_geometry* geometry);
lamina_status lamina_snapshot_get_slice(const lamina_snapshot* snapshot, int32_t z, lamina_slice* slice,
                                        double position_mm[3]);
void lamina_snapshot_release(lamina_snapshot* snapshot);

/* These two tell Lamina that you wrote to slices, or to a box (NULL for all voxels). Neither waits. */
lamina_status lamina_stack_mark_changed(lamina_stack* stack, int32_t first_z, int32_t count);
lamina_status lamina_stack_mark_box_changed(lamina_stack* stack, const lamina_box* box);

/* While an edit lives, nothing in Lamina reads the slices, so you may write to them and mark them. Its changes are
 * published as one when it is released. For one thread at a time. */
typedef struct lamina_edit lamina_edit;
/* Begins an edit, after waiting for the stack's readers. */
lamina_status lamina_stack_edit(lamina_stack* stack, lamina_edit** edit);
lamina_status lamina_edit_replace(lamina_edit* edit, int32_t z, const lamina_slice* slice);
/* Appends a slice. If `position_mm` is NULL, the slice continues the step between the last two. */
lamina_status lamina_edit_append(lamina_edit* edit, const lamina_slice* slice, const double position_mm[3]);
lamina_status lamina_edit_set_geometry(lamina_edit* edit, const lamina_geometry* geometry);
void lamina_edit_release(lamina_edit* edit);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
