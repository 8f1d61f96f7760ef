/* Listing, loading and saving files. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_FILES_H
#define LAMINA_FILES_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_open_options {
  size_t struct_size;
  int32_t threads; /* 0 for all cores */
  /* Refuses a header that names a data file outside its folder. Set it for files that someone else sent. */
  int32_t confined;
  /* If not all zero, replaces the spacing in the files. */
  double spacing_mm[3];
  lamina_stop* stop;
  /* The bound of the cache for OME-Zarr's chunks; 0 for 1 GiB. */
  uint64_t cache_bytes;
} lamina_open_options;

typedef struct lamina_series_info {
  size_t struct_size;
  const char* description;
  const char* format;
  const char* modality;
  int32_t voxel_type;
  int32_t width;
  int32_t height;
  int32_t depth;
  int32_t frames;
  double spacing_mm[3];
  /* What a person should know before trusting the picture, one to a line. */
  const char* warnings;
  /* The pixels are indices into a palette; see `lamina_load_options.palette_indices`. */
  int32_t has_palette;
  /* 0 unless it has channels, or is stored in chunks. See lamina_channels.h. */
  int32_t channel_count;
  int32_t level_count;
  /* How many time points there are. `frames` counts each channel of each time point. */
  int32_t times;
} lamina_series_info;

typedef struct lamina_load_options {
  size_t struct_size;
  int32_t series; /* 0 is the largest */
  int32_t frame;
  int32_t threads;
  int32_t suv; /* rescales PET to body-weight SUV */
  /* Maps 64 MiB or more of uncompressed voxels instead of reading them, so they may exceed RAM. Your process gets
   * SIGBUS if the file is cut short while the stack lives. */
  int32_t map_large_files;
  lamina_stop* stop;
  /* A program and its arguments, ended by NULL, whose `main` returns `lamina_serve_decoder()`. Compressed DICOM is then
   * decoded there. Without it, the codecs run in your process, and a crash in one ends it. */
  const char* const* decoder_command;
  /* Loads a series that has a palette as a label map of its indices, instead of in colour. */
  int32_t palette_indices;
  /* Which level of a pyramid to load; 0 is the finest. */
  int32_t level;
  /* Unless the counts are all 0, only this box of the level: columns, rows and slices. */
  int32_t box_first[3];
  int32_t box_count[3];
  /* For a series that has levels, and with no level or box: reads nothing yet. The stack may be larger than memory, and
   * each frame reads what it shows. Any other use reads all of it. */
  int32_t as_needed;
  int32_t reserved; /* 0 */
} lamina_load_options;

/* What a file, a folder, a zip archive or the URL of an OME-Zarr store holds. Opening reads headers only. */
typedef struct lamina_catalog lamina_catalog;
lamina_status lamina_catalog_open(const char* path, const lamina_open_options* options, lamina_catalog** catalog);
lamina_status lamina_catalog_get_series_count(const lamina_catalog* catalog, int32_t* series_count);
lamina_status lamina_catalog_get_series(const lamina_catalog* catalog, int32_t index, lamina_series_info* info);
/* The files that are in no series, each with its cause, one to a line. */
lamina_status lamina_catalog_get_skipped(const lamina_catalog* catalog, const char** skipped);
/* `warnings`, unless NULL, gets those of the series and of its decoding, one to a line. */
lamina_status lamina_catalog_load(const lamina_catalog* catalog, const lamina_load_options* options,
                                  lamina_stack** stack, char** warnings);
void lamina_catalog_release(lamina_catalog* catalog);

/* Opens and loads at once. The warnings include the skipped files. */
lamina_status lamina_load(const char* path, const lamina_load_options* options, lamina_stack** stack, char** warnings);
/* The main loop of a decoder process; see `lamina_load_options.decoder_command`. Returns an exit code. */
int lamina_serve_decoder(void);

typedef struct lamina_save_options {
  size_t struct_size;
  lamina_stop* stop;
  int32_t threads;  /* 0 for all cores */
  int32_t reserved; /* 0 */
  /* "0.4" or "0.5"; NULL for "0.5". */
  const char* zarr_version;
} lamina_save_options;

/* Writes the rescaled values of one stack, or of a time series, as .nii, .nii.gz, .nrrd, .mha, .tif, .npy or .ome.zarr.
 * The file appears whole or not at all. `warnings`, unless NULL, gets each thing that was changed or lost, one to a
 * line. */
lamina_status lamina_save(const char* path, lamina_stack* const* frames, int32_t frame_count,
                          const lamina_save_options* options, char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
