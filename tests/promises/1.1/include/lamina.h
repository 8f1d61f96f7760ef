/* Lamina's C API: the shared library `lamina::c`, which exports nothing else. It is C99, and mirrors the C++ API, whose
 * headers say more of each call. Include only this header, which includes one part for each topic.
 *
 * Builds: every build exports every function. A function that the build leaves out gives LAMINA_UNSUPPORTED. With
 * LAMINA_CORE_ONLY, that is all that reads or writes a file, and figures, statistics, surfaces, alignment, curves and
 * regions.
 *
 * Errors: a call that can fail returns a status, and then leaves its results as they were. `lamina_last_error` has the
 * message. Nothing prints, exits or aborts.
 *
 * Handles: each is opaque, and ends with its `_release`, which takes NULL too. They may be released in any order, as
 * each keeps alive what it needs.
 *
 * Threads: any thread may use any handle, and several at once (an edit apart), but none during or after its release.
 *
 * Structs: zero a struct and set its `struct_size`, as `lamina_stack_info info = {sizeof info};` does. Zero is each
 * field's default, and later releases only add fields at the end. Options may be NULL.
 *
 * Arrays of stacks: C does not convert `lamina_stack**` to `const lamina_stack* const*` by itself. The cast is safe.
 *
 * Text: it is UTF-8. A `const char*` that you get lasts as long as the handle that it came from; a `char*` is yours,
 * for `lamina_text_release`.
 *
 * Callbacks: they must return; no exception or longjmp may leave them. This library stays loaded after a plug-in that
 * uses it has gone, so release every handle that has a callback before yours is unloaded.
 */
#ifndef LAMINA_H
#define LAMINA_H

#include "lamina_alignment.h"
#include "lamina_attributes.h"
#include "lamina_base.h"
#include "lamina_buffer.h"
#include "lamina_channels.h"
#include "lamina_curve.h"
#include "lamina_device.h"
#include "lamina_download.h"
#include "lamina_figure.h"
#include "lamina_files.h"
#include "lamina_labels.h"
#include "lamina_region.h"
#include "lamina_render.h"
#include "lamina_resample.h"
#include "lamina_scene.h"
#include "lamina_stack.h"
#include "lamina_upload.h"
#include "lamina_viewer.h"

#endif
