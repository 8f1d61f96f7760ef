/* Segmentations: loading, statistics and surfaces. A part of lamina.h, whose rules it follows.
 *
 * A segmentation is an array of label maps: stacks in which each whole number from 1 to 65,535 marks one region. One
 * map is enough unless labels overlap. `warnings`, unless NULL, gets what may make a result mislead, one to a line.
 */
#ifndef LAMINA_LABELS_H
#define LAMINA_LABELS_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LAMINA_MAX_LABEL_MAPS 32
#define LAMINA_MAX_LABEL 65535

typedef struct lamina_label_options {
  size_t struct_size;
  /* The scan that the labels are for. An RT structure set needs it. */
  const lamina_stack* scan;
  /* NULL, or the path of a table of names and colours from 3D Slicer or ITK-SNAP. */
  const char* table;
  /* As in `lamina_load_options` and `lamina_open_options`. */
  lamina_stop* stop;
  const char* const* decoder_command;
  int32_t threads;
  int32_t confined;
} lamina_label_options;

/* Loads label maps, DICOM segmentations, RT structure sets or folders of masks as one segmentation. `paths` ends with
 * NULL. Release each of the maps that you get. */
lamina_status lamina_load_labels(const char* const* paths, const lamina_label_options* options,
                                 lamina_stack* maps[LAMINA_MAX_LABEL_MAPS], int32_t* map_count, char** warnings);

/* Gives one label of a map a name, a colour as "#RRGGBB", or both. NULL leaves either as it is. */
lamina_status lamina_stack_describe_label(lamina_stack* map, int32_t label, const char* name, const char* color);

/* The labels that match any of the selectors, in ascending order. `selectors` ends with NULL, and each is a number, a
 * range such as "3-7", a name, or a pattern such as "rib*". */
lamina_status lamina_choose_labels(const lamina_stack* const* maps, int32_t map_count, const char* const* selectors,
                                   int32_t labels[LAMINA_MAX_LABEL], int32_t* label_count, char** warnings);

/* ---- Statistics ---- */

typedef struct lamina_statistics_options {
  size_t struct_size;
  /* NULL, or the stack whose values are measured, on any grid. */
  const lamina_stack* scan;
  /* A second segmentation to compare with. */
  const lamina_stack* const* reference;
  /* NULL for all labels. */
  const int32_t* labels;
  int32_t reference_count;
  int32_t label_count;
  /* Whether to find the greatest mean within 1 ml, and whether the scan is a dose: 1 for yes, -1 for no, and 0 to go by
   * the modality. */
  int32_t peak;
  int32_t dose;
  lamina_stop* stop;
  int32_t threads;
  int32_t reserved; /* 0 */
} lamina_statistics_options;

/* One label's main numbers; lamina/statistics.hpp defines them. One that does not apply is NaN. */
typedef struct lamina_label_statistics {
  size_t struct_size;
  const char* name;
  int32_t label;
  int32_t has_spacing; /* if 0, lengths are in voxels, and volumes are NaN */
  int64_t voxels;
  double volume_ml;
  double centroid_mm[3];
  /* The box around the voxels. */
  double low_mm[3];
  double high_mm[3];
  double mean;
  double deviation; /* "std" in JSON and CSV */
  double min;
  double max;
  double median;
  double peak;
  double dice;
  double reference_volume_ml;
  double mean_distance_mm;
  double hausdorff_95_mm;
  double hausdorff_mm;
} lamina_label_statistics;

typedef enum lamina_table_format {
  LAMINA_TABLE_JSON = 0,
  LAMINA_TABLE_CSV = 1,
  /* Aligned, for a person. */
  LAMINA_TABLE_TEXT = 2,
  /* The dose-volume histograms. */
  LAMINA_TABLE_DVH_CSV = 3
} lamina_table_format;

typedef struct lamina_statistics lamina_statistics;
lamina_status lamina_statistics_create(const lamina_stack* const* maps, int32_t map_count,
                                       const lamina_statistics_options* options, lamina_statistics** statistics,
                                       char** warnings);
lamina_status lamina_statistics_get_count(const lamina_statistics* statistics, int32_t* label_count);
lamina_status lamina_statistics_get_label(const lamina_statistics* statistics, int32_t index,
                                          lamina_label_statistics* label);
/* `format` is a lamina_table_format. */
lamina_status lamina_statistics_to_text(const lamina_statistics* statistics, int32_t format, char** text);
/* Writes that text to a file, which appears whole or not at all. */
lamina_status lamina_statistics_save(const lamina_statistics* statistics, int32_t format, const char* path);
void lamina_statistics_release(lamina_statistics* statistics);

/* ---- Surfaces. A library that was built without VTK gives LAMINA_UNSUPPORTED. ---- */

typedef struct lamina_surface_options {
  size_t struct_size;
  /* NULL for all labels. */
  const int32_t* labels;
  int32_t label_count;
  /* From 0 to 1. Without `has_smoothing`, it is 0.5 for labels and 0.25 for an isosurface. */
  int32_t has_smoothing;
  double smoothing;
  /* The share of the triangles to remove. */
  double decimation;
  lamina_stop* stop;
  int32_t threads;
  int32_t reserved; /* 0 */
} lamina_surface_options;

/* A closed surface. Seen from outside, each triangle's corners run counter-clockwise. */
typedef struct lamina_mesh {
  size_t struct_size;
  const char* name;
  int32_t label;
  uint32_t color; /* 0xRRGGBB */
  /* x, y and z of each point in LPS millimetres, and three indices of points for each triangle. */
  const float* points_mm;
  const uint32_t* triangles;
  uint64_t point_count;
  uint64_t triangle_count;
  double volume_ml;
} lamina_mesh;

typedef struct lamina_surfaces lamina_surfaces;
lamina_status lamina_surfaces_of_labels(const lamina_stack* const* maps, int32_t map_count,
                                        const lamina_surface_options* options, lamina_surfaces** surfaces);
/* One mesh, of all that is at or above a rescaled value. */
lamina_status lamina_surfaces_of_isovalue(const lamina_stack* stack, double value,
                                          const lamina_surface_options* options, lamina_surfaces** surfaces);
lamina_status lamina_surfaces_get_count(const lamina_surfaces* surfaces, int32_t* mesh_count);
/* The mesh's arrays last as long as the handle. */
lamina_status lamina_surfaces_get_mesh(const lamina_surfaces* surfaces, int32_t index, lamina_mesh* mesh);
/* Writes .stl, .ply or .glb. "{name}" or "{label}" in the file's name gives each mesh a file of its own. */
lamina_status lamina_surfaces_save(const lamina_surfaces* surfaces, const char* path);
void lamina_surfaces_release(lamina_surfaces* surfaces);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
