/* Rigid registration, as in lamina/alignment.hpp. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_ALIGNMENT_H
#define LAMINA_ALIGNMENT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A rigid transform is the rows of a 3 x 4 matrix, which takes (x, y, z, 1) in LPS millimetres to its new place. */
#define LAMINA_TRANSFORM_DOUBLES 12

typedef struct lamina_align_options {
  size_t struct_size;
  /* NULL, or the transform at which the search begins. */
  const double* start;
  lamina_stop* stop;
  /* If set, it is told the share that is done, on any thread, one call at a time. */
  void (*progress)(void* context, double share);
  void* context;
  int32_t threads;  /* 0 for all cores */
  int32_t reserved; /* 0 */
} lamina_align_options;

/* Finds the transform that lays `moving` over `fixed`. `warnings`, unless NULL, gets what may make it wrong, one to a
 * line. A library that was built without ITK gives LAMINA_UNSUPPORTED. */
lamina_status lamina_align(const lamina_stack* fixed, const lamina_stack* moving, const lamina_align_options* options,
                           double transform[LAMINA_TRANSFORM_DOUBLES], char** warnings);

/* The same voxels in another place. The result shares the slices that `stack` has now. If they have no `release`, keep
 * them alive for the result too. */
lamina_status lamina_stack_moved(const lamina_stack* stack, const double transform[LAMINA_TRANSFORM_DOUBLES],
                                 lamina_stack** result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
