/* Region growing, as in lamina/region.hpp. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_REGION_H
#define LAMINA_REGION_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_region_action {
  /* Adds the voxels that are within a sphere, have a value in a range, and join the seed through their faces. */
  LAMINA_REGION_GROW = 0,
  /* These add or erase the voxels whose centres are within a radius of a line through the points. */
  LAMINA_REGION_PAINT = 1,
  LAMINA_REGION_ERASE = 2
} lamina_region_action;

typedef struct lamina_region_step {
  size_t struct_size;
  /* x, y and z of each point, in LPS millimetres. A growth has one point, its seed. */
  const double* points_mm;
  int32_t point_count;
  int32_t action; /* a lamina_region_action */
  /* The radius of a growth's sphere, or 0 for 30; or the radius of a brush, or 0 for 3. */
  double radius_mm;
  /* For a growth: the least and the greatest rescaled value that belongs. */
  int32_t has_low;
  int32_t has_high;
  double low;
  double high;
  /* For a growth: if not 0, this share of the lesion's maximum takes the place of `low`. */
  double share_of_maximum;
  /* For a brush: if not all 0, it is a disc with this normal, one voxel thick, and not a ball. */
  double normal[3];
} lamina_region_step;

typedef struct lamina_region_options {
  size_t struct_size;
  lamina_stop* stop;
  /* Gives the labels only on a box around the region, and not on the scan's whole grid. */
  int32_t cropped;
  int32_t reserved; /* 0 */
} lamina_region_options;

/* Applies the steps in order to an empty region, and gives it as a label map of 0 and 1. `threshold`, unless NULL, gets
 * the least value that the last growth took, or NaN. `warnings`, unless NULL, gets what may make the region mislead,
 * one to a line. */
lamina_status lamina_make_region(const lamina_stack* scan, const lamina_region_step* steps, int32_t step_count,
                                 const lamina_region_options* options, lamina_stack** labels, double* threshold,
                                 char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
