/* Channels, pyramids and converting files. A part of lamina.h, whose rules it follows.
 *
 * Each channel is a stack. To draw them together, give `lamina_render` the first with `lamina_scene_opening`, and the
 * others as `lamina_frame_options.volumes`. Each then has its own colour and range.
 */
#ifndef LAMINA_CHANNELS_H
#define LAMINA_CHANNELS_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_files.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_channel_info {
  size_t struct_size;
  const char* name; /* may be empty, or NULL */
  int32_t index;
  uint32_t color; /* 0xRRGGBB */
  /* The values from no light to full light. If they are equal, they are chosen from the voxels. */
  double low;
  double high;
} lamina_channel_info;

/* One of the `lamina_series_info.channel_count` channels of a series. */
lamina_status lamina_catalog_get_channel(const lamina_catalog* catalog, int32_t series, int32_t channel,
                                         lamina_channel_info* info);
/* The `lamina_load_options.frame` of one channel at one time point. */
lamina_status lamina_catalog_get_frame(const lamina_catalog* catalog, int32_t series, int32_t time, int32_t channel,
                                       int32_t* frame);
/* Loads each channel of the time point that `lamina_load_options.frame` is in. `stack_count` is the series'
 * `channel_count`, or 1 if that is 0. `warnings` is as for `lamina_catalog_load`. Release each of the stacks. */
lamina_status lamina_catalog_load_channels(const lamina_catalog* catalog, const lamina_load_options* options,
                                           lamina_stack** stacks, int32_t stack_count, char** warnings);

/* Makes a stack a microscope's channel, in an edit of its own. A loaded channel is one already. */
lamina_status lamina_stack_set_channel(lamina_stack* stack, const lamina_channel_info* info);
/* Says that the true voxel size is unknown, so that scale bars count voxels. It also makes an edit of its own. */
lamina_status lamina_stack_mark_spacing_unknown(lamina_stack* stack);
/* 0xRRGGBB: white for a lone channel; magenta and green for two; and for more, red, green, blue and so on. */
uint32_t lamina_default_channel_color(int32_t index, int32_t count);

typedef struct lamina_level_info {
  size_t struct_size;
  /* Columns, rows and slices, of the level and of each of its chunks. */
  int32_t size[3];
  int32_t chunk[3];
  double spacing_mm[3];
} lamina_level_info;

/* One of the `lamina_series_info.level_count` levels of a series. Level 0 is the finest. */
lamina_status lamina_catalog_get_level(const lamina_catalog* catalog, int32_t series, int32_t level,
                                       lamina_level_info* info);

typedef enum lamina_converted_frames {
  LAMINA_CONVERT_ALL_FRAMES = 0,
  /* All channels at the time point of `lamina_load_options.frame`. */
  LAMINA_CONVERT_ONE_TIME = 1,
  LAMINA_CONVERT_ONE_FRAME = 2
} lamina_converted_frames;

/* Loads a series and saves it. OME-Zarr is written box by box, so the series may be larger than memory. `frames` is a
 * lamina_converted_frames. The threads and the stop are taken from `saving`. `warnings`, unless NULL, gets the warnings
 * of both steps, one to a line. */
lamina_status lamina_convert(const lamina_catalog* catalog, const char* path, const lamina_load_options* loading,
                             int32_t frames, const lamina_save_options* saving, char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
