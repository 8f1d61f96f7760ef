/* Resampling. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_RESAMPLE_H
#define LAMINA_RESAMPLE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_interpolation {
  /* Labels for a stack that was loaded as a label map, and linear for any other. */
  LAMINA_INTERPOLATION_AUTO = 0,
  LAMINA_INTERPOLATION_NEAREST = 1,
  LAMINA_INTERPOLATION_LINEAR = 2,
  /* Catmull-Rom. */
  LAMINA_INTERPOLATION_CUBIC = 3,
  /* The label with the greatest sum of linear weights. */
  LAMINA_INTERPOLATION_LABELS = 4
} lamina_interpolation;

/* Without `like`, the new grid is regular, has right angles, and shares its centre with the box around the source. */
typedef struct lamina_resample_options {
  size_t struct_size;
  /* Each is in the order column, row, slice, or all 0. With both, the box is cropped or padded. */
  double spacing_mm[3];
  int32_t size[3];
  int32_t interpolation; /* a lamina_interpolation */
  /* The sides of the patient towards which the column, row and slice numbers grow, such as "RAS"; or NULL. */
  const char* orientation;
  /* NULL, or a stack whose grid the result takes, in place of `spacing_mm`, `size` and `orientation`. */
  const lamina_stack* like;
  /* Blurs each axis that shrinks, to prevent aliasing. */
  int32_t smooth;
  /* Without `has_outside_value`, the space outside the source takes its least value, or 0 for labels and colour. */
  int32_t has_outside_value;
  double outside_value;
  /* Without `has_voxel_type`, the result is float32; but nearest and labels keep the source's type where they can. */
  int32_t has_voxel_type;
  int32_t voxel_type;
  /* A larger result gives LAMINA_UNSUPPORTED. 0 stands for half of the machine's memory. */
  uint64_t max_bytes;
  lamina_stop* stop;
  int32_t threads;  /* 0 for all cores */
  int32_t reserved; /* 0 */
  /* If not NULL, the work is done on this uploader's GPU, and the result stays there. */
  struct lamina_uploader* uploader;
} lamina_resample_options;

/* Interpolates a stack onto another grid. The result owns its voxels. `warnings`, unless NULL, gets what
 * may make the result mislead, one to a line. */
lamina_status lamina_resample(const lamina_stack* stack, const lamina_resample_options* options, lamina_stack** result,
                              char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
