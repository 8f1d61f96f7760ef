/* The web viewer. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_VIEWER_H
#define LAMINA_VIEWER_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lamina_viewer_options {
  size_t struct_size;
  /* 0 takes a free port. */
  int32_t port;
  int32_t backend;
  /* The IP address to listen on; NULL for 127.0.0.1. */
  const char* address;
  /* Each may be NULL. */
  const lamina_stack* labels;
  const lamina_stack* fused;
  /* As in `lamina_load_options`, for files that are dropped on the page. */
  const char* const* decoder_command;
  /* NULL; or the channels after the stack, which is then the first, ended by NULL. */
  const lamina_stack* const* more_channels;
  /* NULL; or more label maps after `labels`, for labels that overlap, ended by NULL. */
  const lamina_stack* const* more_labels;
} lamina_viewer_options;

/* Serves the stack to web browsers from threads of its own, and the page follows each change. It reads the slices at
 * any time, so keep them alive, and write to them only within an edit. LAMINA_UNSUPPORTED in a build without npm. */
typedef struct lamina_viewer lamina_viewer;
lamina_status lamina_viewer_create(const lamina_stack* stack, const lamina_viewer_options* options,
                                   lamina_viewer** viewer);
/* The page's full address, with its secret token. */
lamina_status lamina_viewer_get_url(const lamina_viewer* viewer, const char** url);
/* Stops the viewer and waits for its threads, so do not call this while you hold an edit of one of its stacks. */
void lamina_viewer_release(lamina_viewer* viewer);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
