/* Curved planar reformation, as in lamina/curve.hpp. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_CURVE_H
#define LAMINA_CURVE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An immutable, smooth curve through points. */
typedef struct lamina_curve lamina_curve;
/* `points_mm` has x, y and z of each of 2 to 4096 points, in LPS millimetres. */
lamina_status lamina_curve_create(const double* points_mm, int32_t point_count, lamina_curve** curve);
lamina_status lamina_curve_get_length(const lamina_curve* curve, double* length_mm);

/* A place on a curve, with three perpendicular unit vectors. `right` and `down` span the cross-section. */
typedef struct lamina_station {
  size_t struct_size;
  double point_mm[3];
  double tangent[3];
  double right[3];
  double down[3];
} lamina_station;

/* The station at an arc length from the first point, which is clamped to the curve. */
lamina_status lamina_curve_get_station(const lamina_curve* curve, double distance_mm, lamina_station* station);
void lamina_curve_release(lamina_curve* curve);

typedef struct lamina_straighten_options {
  size_t struct_size;
  /* The side of each square cross-section; 0 for 80. */
  double width_mm;
  /* The distance between the result's voxels; 0 for the stack's least spacing. */
  double spacing_mm;
  /* Turns the cross-sections about the curve. */
  double angle_deg;
  lamina_stop* stop;
  /* 1 takes the nearest voxel, -1 interpolates, and 0 takes the nearest only for a label map. */
  int32_t nearest;
  int32_t threads; /* 0 for all cores */
} lamina_straighten_options;

/* Makes a stack whose slices are the curve's cross-sections. The point at the arc length s lies at (0, 0, -s) in it, so
 * its coronal slice at 0 is the straightened view. It owns its voxels. `warnings`, unless NULL, gets a line if points
 * of the curve lie outside `stack`. */
lamina_status lamina_straighten(const lamina_stack* stack, const lamina_curve* curve,
                                const lamina_straighten_options* options, lamina_stack** result, char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
