/* Errors, text and cancellation. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_BASE_H
#define LAMINA_BASE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lamina_status {
  LAMINA_OK = 0,
  LAMINA_INVALID_ARGUMENT = 1,
  /* Valid, but past a limit or of a kind that Lamina cannot handle correctly. */
  LAMINA_UNSUPPORTED = 2,
  LAMINA_FILE_ERROR = 3,
  LAMINA_CANCELLED = 4,
  /* A call to the GPU failed; the next may work. */
  LAMINA_DEVICE_ERROR = 5,
  /* No driver, no GPU, a build without CUDA, or a forked child. */
  LAMINA_DEVICE_UNAVAILABLE = 6,
  LAMINA_OUT_OF_DEVICE_MEMORY = 7,
  /* CUDA cannot recover until the process ends. */
  LAMINA_DEVICE_LOST = 8,
  LAMINA_OUT_OF_HOST_MEMORY = 9,
  LAMINA_INTERNAL_ERROR = 10
} lamina_status;

/* The message of this thread's last failed call. It is valid until another call on this thread fails. */
const char* lamina_last_error(void);
/* "major.minor.patch". */
const char* lamina_version(void);
void lamina_text_release(char* text);

/* A cancellation token. After `lamina_stop_request`, calls that were given it soon return LAMINA_CANCELLED. */
typedef struct lamina_stop lamina_stop;
lamina_status lamina_stop_create(lamina_stop** stop);
lamina_status lamina_stop_request(lamina_stop* stop);
void lamina_stop_release(lamina_stop* stop);
/* A stop that SIGINT requests, for interpreters whose own handler only sets a flag. A call that is given this stop
 * wraps the process's handler while it runs, and passes the signal on. The stop has no effect if there is no handler,
 * or if another call is using it. Do not release it. */
lamina_stop* lamina_stop_on_interrupt(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
