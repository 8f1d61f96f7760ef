/* Figures, picture files and movies, as in lamina/figure.hpp. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_FIGURE_H
#define LAMINA_FIGURE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_render.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_figure_options {
  size_t struct_size;
  /* NULL for the scene alone; or texts such as "axial:fused@-120=PET", ended by NULL. */
  const char* const* panels;
  const char* caption;
  /* Makes the text 8 points high on paper; or 0. */
  double dpi;
  /* Three slices and the 3D view at the scene's size, in place of `panels`, `columns` and `has_size`. */
  int32_t contact_sheet;
  int32_t columns; /* 0 for as many as suit the panels */
  /* Gives a figure of panels the scene's size. Otherwise it is as large as they need. */
  int32_t has_size;
  int32_t scale_bar;
  int32_t color_bar;
  int32_t orientation;
  /* Leaves out the list of the labels and the channels. */
  int32_t no_legend;
  /* Draws each panel once for each channel, and then merged. */
  int32_t split_channels;
} lamina_figure_options;

typedef struct lamina_picture_info {
  size_t struct_size;
  int32_t width;
  int32_t height;
  /* 8-bit red, green, blue and straight alpha, with the top row first and no padding. */
  const uint8_t* pixels;
  /* What may make the picture mislead, one to a line. */
  const char* warnings;
} lamina_picture_info;

/* A finished picture in host memory. */
typedef struct lamina_picture lamina_picture;

/* Draws a figure. `layers` may be NULL, and only its stacks and its stop are used. */
lamina_status lamina_draw_figure(lamina_renderer* renderer, const lamina_stack* stack, const lamina_scene* scene,
                                 const lamina_frame_options* layers, const lamina_figure_options* options,
                                 lamina_picture** picture);
lamina_status lamina_picture_get_info(const lamina_picture* picture, lamina_picture_info* info);
void lamina_picture_release(lamina_picture* picture);

typedef struct lamina_picture_file_options {
  size_t struct_size;
  double dpi;       /* 0 to state none */
  int32_t quality;  /* of a JPEG; 0 for 90 */
  int32_t reserved; /* 0 */
} lamina_picture_file_options;

/* Writes a picture's or a frame's pixels as .png, .jpg or .tif. The file appears whole or not at all. */
lamina_status lamina_write_picture(const char* path, int32_t width, int32_t height, const uint8_t* pixels,
                                   const lamina_picture_file_options* options);

typedef struct lamina_movie_options {
  size_t struct_size;
  /* The file, which ends in .mp4 or .gif. Both need ffmpeg on the PATH. */
  const char* path;
  /* "turntable", "sweep" or "time"; NULL for "turntable". */
  const char* motion;
  double frames_per_second; /* 0 for 25, or for 10 in a time movie */
  int32_t frames;           /* 0 for 100; in a sweep, for one frame a voxel */
  /* How many stacks make one time point; 0 for 1. Those after the first replace the first of the layers' volumes. */
  int32_t channels;
} lamina_movie_options;

/* Writes a movie of a figure. A time movie has a frame for each time point. A turntable or a sweep shows the first
 * time point. `warnings`, unless NULL, gets what may make the movie mislead, one to a line. */
lamina_status lamina_write_movie(lamina_renderer* renderer, const lamina_stack* const* stacks, int32_t stack_count,
                                 const lamina_scene* scene, const lamina_frame_options* layers,
                                 const lamina_figure_options* figure, const lamina_movie_options* options,
                                 char** warnings);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
