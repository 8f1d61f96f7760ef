/* Lamina's C API: the shared library `lamina::c`, which exports nothing else. It is C99, and mirrors the C++ API, whose
 * headers say more of each call. lamina_labels.h adds segmentations, and lamina_figure.h figures and movies.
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
 * Text: it is UTF-8. A `const char*` that you get lasts as long as the handle that it came from; a `char*` is yours,
 * for `lamina_text_release`.
 *
 * Callbacks: they must return; no exception or longjmp may leave them. This library stays loaded after a plug-in that
 * uses it has gone, so release every handle that has a callback before yours is unloaded.
 */
#ifndef LAMINA_H
#define LAMINA_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors and basics ---- */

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

/* ---- Stacks ---- */

typedef enum lamina_voxel_type {
  LAMINA_UINT8 = 0,
  LAMINA_INT8 = 1,
  LAMINA_UINT16 = 2,
  LAMINA_INT16 = 3,
  LAMINA_FLOAT32 = 4,
  LAMINA_RGB8 = 5
} lamina_voxel_type;

/* One image in host memory. Lamina never writes to it and never moves it. */
typedef struct lamina_slice {
  size_t struct_size;
  const void* data;
  /* Negative for an image stored bottom-up; 0 for rows with no padding. */
  ptrdiff_t row_stride_bytes;
  /* A value is stored * slope + intercept. Both 0 stand for 1 and 0. */
  double slope;
  double intercept;
  /* If set, `release(owner)` is called once, on any thread, when Lamina no longer needs the slice; but not if the call
   * that was given the slice fails. If NULL, keep the slice alive yourself during each call that is given its stack,
   * and for an upload until `lamina_ticket_wait_source_free` returns. */
  void (*release)(void* owner);
  void* owner;
} lamina_slice;

/* In LPS millimetres. An array of zeros stands for the default: an axial stack of 1 mm voxels. */
typedef struct lamina_geometry {
  size_t struct_size;
  double spacing_mm[3];
  /* The centre of the first voxel. */
  double origin_mm[3];
  /* The directions in which the column, the row and the slice number grow. */
  double x_axis[3];
  double y_axis[3];
  double z_axis[3];
  /* NULL, or x, y and z of each slice's first voxel, in place of `origin_mm` and `z_axis`. */
  const double* slice_positions_mm;
} lamina_geometry;

typedef struct lamina_stack_info {
  size_t struct_size;
  int32_t voxel_type; /* a lamina_voxel_type */
  int32_t width;
  int32_t height;
  int32_t depth;
  /* Such as "CT" and "HU"; NULL or empty if unknown. */
  const char* modality;
  const char* unit;
} lamina_stack_info;

/* A box of voxels. Each array is in the order column, row, slice. */
typedef struct lamina_box {
  size_t struct_size;
  int32_t first[3];
  int32_t count[3];
} lamina_box;

typedef struct lamina_stack lamina_stack;

/* Makes a stack of `info->depth` slices, and copies no voxel. `geometry` may be NULL. */
lamina_status lamina_stack_borrow(const lamina_stack_info* info, const lamina_slice* slices,
                                  const lamina_geometry* geometry, lamina_stack** stack);
/* The built-in, synthetic chest CT. */
lamina_status lamina_stack_phantom(lamina_stack** stack);
void lamina_stack_release(lamina_stack* stack);

lamina_status lamina_stack_get_info(const lamina_stack* stack, lamina_stack_info* info);
/* Gets the geometry, with axes of length 1 and `slice_positions_mm` set to NULL. */
lamina_status lamina_stack_get_geometry(const lamina_stack* stack, lamina_geometry* geometry);
/* Gets slice `z` and the centre of its first voxel; either result may be NULL. The data is valid while the stack has
 * that slice, and `release` is NULL. If another thread may edit the stack, use a snapshot instead. */
lamina_status lamina_stack_get_slice(const lamina_stack* stack, int32_t z, lamina_slice* slice, double position_mm[3]);

/* One version of a stack. While it lives, its slices stay valid and `lamina_stack_edit` waits, so hold it only while
 * you read, and hold one at a time. On the thread that took it, `lamina_stack_edit` fails instead of waiting. */
typedef struct lamina_snapshot lamina_snapshot;
/* Takes a snapshot, after waiting for any edit in progress. */
lamina_status lamina_stack_snapshot(const lamina_stack* stack, lamina_snapshot** snapshot);
/* These three work like the `lamina_stack_get_` calls, on the snapshot's version. */
lamina_status lamina_snapshot_get_info(const lamina_snapshot* snapshot, lamina_stack_info* info);
lamina_status lamina_snapshot_get_geometry(const lamina_snapshot* snapshot, lamina_geometry* geometry);
lamina_status lamina_snapshot_get_slice(const lamina_snapshot* snapshot, int32_t z, lamina_slice* slice,
                                        double position_mm[3]);
void lamina_snapshot_release(lamina_snapshot* snapshot);

/* These two tell Lamina that you wrote to slices, or to a box (NULL for all voxels). Neither waits. */
lamina_status lamina_stack_mark_changed(lamina_stack* stack, int32_t first_z, int32_t count);
lamina_status lamina_stack_mark_box_changed(lamina_stack* stack, const lamina_box* box);

/* While an edit lives, nothing in Lamina reads the slices, so you may write to them and mark them. Its changes are
 * published as one when it is released. For one thread at a time. */
typedef struct lamina_edit lamina_edit;
/* Begins an edit, after waiting for the stack's readers. */
lamina_status lamina_stack_edit(lamina_stack* stack, lamina_edit** edit);
lamina_status lamina_edit_replace(lamina_edit* edit, int32_t z, const lamina_slice* slice);
/* Appends a slice. If `position_mm` is NULL, the slice continues the step between the last two. */
lamina_status lamina_edit_append(lamina_edit* edit, const lamina_slice* slice, const double position_mm[3]);
lamina_status lamina_edit_set_geometry(lamina_edit* edit, const lamina_geometry* geometry);
void lamina_edit_release(lamina_edit* edit);

/* ---- Resampling ---- */

typedef enum lamina_interpolation {
  /* Labels for a stack that was loaded as a label map, and linear for any other. */
  LAMINA_INTERPOLATION_AUTO = 0,
  LAMINA_INTERPOLATION_NEAREST = 1,
  LAMINA_INTERPOLATION_LINEAR = 2,
  /* Catmull-Rom. */
  LAMINA_INTERPOLATION_CUBIC = 3,
  /* The label with the greatest sum of linear weights. */
  LAMINA_INTERPOLATION_LABELS = 4
} lamina_interpolation;

/* Without `like`, the new grid is regular, has right angles, and shares its centre with the box around the source. */
typedef struct lamina_resample_options {
  size_t struct_size;
  /* Each is in the order column, row, slice, or all 0. With both, the box is cropped or padded. */
  double spacing_mm[3];
  int32_t size[3];
  int32_t interpolation; /* a lamina_interpolation */
  /* The sides of the patient towards which the column, row and slice numbers grow, such as "RAS"; or NULL. */
  const char* orientation;
  /* NULL, or a stack whose grid the result takes, in place of `spacing_mm`, `size` and `orientation`. */
  const lamina_stack* like;
  /* Blurs each axis that shrinks, to prevent aliasing. */
  int32_t smooth;
  /* Without `has_outside_value`, the space outside the source takes its least value, or 0 for labels and colour. */
  int32_t has_outside_value;
  double outside_value;
  /* Without `has_voxel_type`, the result is float32; but nearest and labels keep the source's type where they can. */
  int32_t has_voxel_type;
  int32_t voxel_type;
  /* A larger result gives LAMINA_UNSUPPORTED. 0 stands for half of the machine's memory. */
  uint64_t max_bytes;
  lamina_stop* stop;
  int32_t threads;  /* 0 for all cores */
  int32_t reserved; /* 0 */
  /* If not NULL, the work is done on this uploader's GPU, and the result stays there. */
  struct lamina_uploader* uploader;
} lamina_resample_options;

/* Interpolates a stack onto another grid. The result owns its voxels. `warnings`, unless NULL, gets what
 * may make the result mislead, one to a line. */
lamina_status lamina_resample(const lamina_stack* stack, const lamina_resample_options* options, lamina_stack** result,
                              char** warnings);

/* ---- Files. A library that was built with LAMINA_CORE_ONLY gives LAMINA_UNSUPPORTED. ---- */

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
  /* Of a series that has levels; 0 is the finest. */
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
  /* "0.4" or "0.5"; NULL for the second. */
  const char* zarr_version;
} lamina_save_options;

/* Writes the rescaled values of one stack, or of a time series, as .nii, .nii.gz, .nrrd, .mha, .tif, .npy or .ome.zarr.
 * The file appears whole or not at all. `warnings`, unless NULL, gets each thing that was changed or lost, one to a
 * line. */
lamina_status lamina_save(const char* path, lamina_stack* const* frames, int32_t frame_count,
                          const lamina_save_options* options, char** warnings);

/* ---- Devices and their memory ---- */

typedef struct lamina_device_info {
  size_t struct_size;
  int32_t index;
  int32_t compute_capability; /* 90 for sm_90 */
  const char* name;
  uint64_t memory_bytes;
} lamina_device_info;

/* One GPU, used through its primary context. No call changes the calling thread's current device. */
typedef struct lamina_device lamina_device;
/* Opens the GPU with this CUDA index, or the first usable one for -1. */
lamina_status lamina_device_open(int32_t index, lamina_device** device);
lamina_status lamina_device_get_info(const lamina_device* device, lamina_device_info* info);
/* Waits for all work on the GPU, on every stream of the process. */
lamina_status lamina_device_wait(lamina_device* device);
void lamina_device_release(lamina_device* device);

typedef enum lamina_memory_purpose {
  /* Sums, for statistics only. */
  LAMINA_MEMORY_ALL_PINNED = -2,
  LAMINA_MEMORY_ALL_DEVICE = -1,
  /* On the GPU. */
  LAMINA_MEMORY_VOLUMES = 0,
  LAMINA_MEMORY_FRAMES = 1,
  LAMINA_MEMORY_TABLES = 2,
  /* Pinned. */
  LAMINA_MEMORY_STAGING = 3,
  LAMINA_MEMORY_SLICES = 4
} lamina_memory_purpose;

typedef struct lamina_memory_statistics {
  size_t struct_size;
  uint64_t live_bytes;
  uint64_t cached_bytes;
  uint64_t peak_bytes;
  /* For the whole pool, whatever the purpose: the requests that went to CUDA, the cache hits, and the budget. */
  uint64_t allocations;
  uint64_t reuses;
  uint64_t budget_bytes;
} lamina_memory_statistics;

#define LAMINA_NO_BUDGET UINT64_MAX

lamina_status lamina_memory_get_statistics(const lamina_device* device, int32_t purpose,
                                           lamina_memory_statistics* statistics);
/* Limits the GPU memory that is live or cached. */
lamina_status lamina_memory_set_budget(lamina_device* device, uint64_t bytes);
/* Gives the cache back to CUDA. `freed_bytes` may be NULL. */
lamina_status lamina_memory_trim(lamina_device* device, uint64_t* freed_bytes);

/* A registered callback. Releasing it unregisters the callback, and waits for its calls on other threads. */
typedef struct lamina_callback lamina_callback;
/* Registers an out-of-memory handler, such as a garbage collector. It runs after Lamina has freed all that it can, on
 * the failing call's thread, with no lock held. It may release any handle that the failing call does not use. The
 * allocation is then tried again. */
lamina_status lamina_memory_on_shortage(lamina_device* device, void (*call)(void* context, uint64_t needed_bytes),
                                        void* context, lamina_callback** callback);
/* Registers an observer, which is told the current use of memory and then each change. It is called on any thread, one
 * call at a time, and must not call Lamina. */
lamina_status lamina_memory_on_change(lamina_device* device,
                                      void (*call)(void* context, int32_t purpose, int64_t live_bytes,
                                                   int64_t cached_bytes),
                                      void* context, lamina_callback** callback);
void lamina_callback_release(lamina_callback* callback);

/* Host memory that the GPU can read in place, while this lives. */
typedef struct lamina_pinned lamina_pinned;
/* Allocates page-locked memory, not zeroed. `*data` is valid until `*pinned` is released. */
lamina_status lamina_pinned_allocate(lamina_device* device, size_t bytes, void** data, lamina_pinned** pinned);
/* Locks the pages of the slices that the stack has now. They must stay allocated until the release. */
lamina_status lamina_pinned_register(lamina_device* device, const lamina_stack* stack, lamina_pinned** pinned);
void lamina_pinned_release(lamina_pinned* pinned);

/* ---- Upload ---- */

typedef enum lamina_strategy {
  LAMINA_STRATEGY_AUTO = 0,
  LAMINA_STRATEGY_RING = 1,
  LAMINA_STRATEGY_PACKED = 2,
  LAMINA_STRATEGY_GATHER = 3,
  LAMINA_STRATEGY_BATCH = 4
} lamina_strategy;

typedef struct lamina_upload_options {
  size_t struct_size;
  int32_t strategy; /* a lamina_strategy */
  int32_t threads;
  int32_t gpu_is_busy;
  int32_t reserved; /* 0 */
} lamina_upload_options;

typedef struct lamina_volume_options {
  size_t struct_size;
  /* Room for this many slices, for a stack that will grow. */
  int32_t capacity;
  /* Lets an upload run while the previous ticket's array is sampled. */
  int32_t double_buffered;
} lamina_volume_options;

typedef struct lamina_upload_report {
  size_t struct_size;
  int32_t strategy;
  int32_t slices;
  uint64_t bytes_in;
  uint64_t bytes_on_wire;
  double total_ms;
  double staging_ms;
  double waiting_ms;
  double copying_ms;
  const char* reason;
  const char* bottleneck;
} lamina_upload_report;

/* CUDA's own types: a `struct CUstream_st*` is a `cudaStream_t`, and so on. */
struct CUevent_st;
struct CUstream_st;
struct cudaArray;

/* For your own kernels; see lamina/volume_texture.hpp. Valid while its ticket lives. */
typedef struct lamina_texture {
  size_t struct_size;
  /* Two `cudaTextureObject_t`: one filters, and gives stored numbers divided by `linear_scale`; one gives texels. */
  uint64_t linear;
  uint64_t nearest;
  double linear_scale;
  struct cudaArray* array;
  struct CUevent_st* ready_event;
  int32_t voxel_type;
  int32_t width;
  int32_t height;
  int32_t depth;
  /* If the slices are evenly spaced, the voxel at a point is these rows times (x, y, z, 1) in millimetres. */
  int32_t is_regular;
  double to_grid[3][4];
} lamina_texture;

/* Sends stacks to one GPU. Reuse it: it owns the staging ring, and tunes itself from its timings. */
typedef struct lamina_uploader lamina_uploader;
/* A NULL device stands for the first usable one. */
lamina_status lamina_uploader_create(lamina_device* device, const lamina_upload_options* options,
                                     lamina_uploader** uploader);
void lamina_uploader_release(lamina_uploader* uploader);

/* A stack's voxels on the GPU. It starts empty, and is never evicted. */
typedef struct lamina_volume lamina_volume;
lamina_status lamina_volume_create(const lamina_volume_options* options, lamina_volume** volume);
/* The width, height and depth of the stack that was last sent; all 0 before that. */
lamina_status lamina_volume_get_size(const lamina_volume* volume, int32_t size[3]);
lamina_status lamina_volume_get_device_bytes(const lamina_volume* volume, uint64_t* device_bytes);
/* Waits for the last upload, and copies `count` slices to `out`, with no padding. */
lamina_status lamina_volume_download(const lamina_volume* volume, int32_t first_z, int32_t count, void* out,
                                     size_t out_bytes);
void lamina_volume_release(lamina_volume* volume);

/* An upload in progress. */
typedef struct lamina_ticket lamina_ticket;
/* Starts sending the changes that the volume does not have yet. If `stream` is not NULL, the copies are ordered in it;
 * pass `cudaStreamLegacy` for the default stream. If `ticket` is NULL, waits until the volume is ready. */
lamina_status lamina_upload(lamina_uploader* uploader, const lamina_stack* stack, lamina_volume* volume,
                            struct CUstream_st* stream, lamina_ticket** ticket);
/* Waits until the slices may be rewritten or freed. */
lamina_status lamina_ticket_wait_source_free(const lamina_ticket* ticket);
/* Waits until the volume can be sampled. */
lamina_status lamina_ticket_wait(const lamina_ticket* ticket);
lamina_status lamina_ticket_is_ready(const lamina_ticket* ticket, int32_t* is_ready);
/* Makes later work on the stream wait for the volume. */
lamina_status lamina_ticket_enqueue_wait(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Makes later uploads to the volume, and its release, wait for the work that is now queued on `stream`. */
lamina_status lamina_ticket_protect_until_done(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Gets the volume's texture. Blocks until the slices are staged. */
lamina_status lamina_ticket_get_texture(const lamina_ticket* ticket, lamina_texture* texture);
/* Waits for the upload to finish, and gets its report. */
lamina_status lamina_ticket_get_report(const lamina_ticket* ticket, lamina_upload_report* report);
/* Waits until the slices may be rewritten or freed. The rest of the upload goes on. */
void lamina_ticket_release(lamina_ticket* ticket);

/* ---- Linear GPU memory, such as tensors ---- */

typedef enum lamina_element_type {
  LAMINA_ELEMENT_UINT8 = 0,
  LAMINA_ELEMENT_INT8 = 1,
  LAMINA_ELEMENT_UINT16 = 2,
  LAMINA_ELEMENT_INT16 = 3,
  LAMINA_ELEMENT_FLOAT32 = 4,
  LAMINA_ELEMENT_FLOAT16 = 5,
  LAMINA_ELEMENT_BFLOAT16 = 6,
  LAMINA_ELEMENT_INT32 = 7,
  LAMINA_ELEMENT_INT64 = 8,
  LAMINA_ELEMENT_FLOAT64 = 9,
  LAMINA_ELEMENT_BOOL = 10
} lamina_element_type;

/* Voxel (x, y, z) is at `data` plus x, y and z strides. */
typedef struct lamina_buffer_info {
  size_t struct_size;
  void* data;
  int32_t element_type; /* a lamina_element_type */
  int32_t channels;     /* 0 or 1; 3 for colour */
  int32_t width;
  int32_t height;
  int32_t depth;
  int32_t reserved; /* 0 */
  /* Each is 0 for no padding, or a multiple of the element's size that lets no two voxels overlap. */
  ptrdiff_t row_stride_bytes;
  ptrdiff_t slice_stride_bytes;
  ptrdiff_t column_stride_bytes;
} lamina_buffer_info;

/* A 3D array in linear GPU memory. It remembers what was uploaded to it, so the next upload sends only the changes. */
typedef struct lamina_buffer lamina_buffer;
/* Takes memory from the pool, not zeroed, and ignores `info->data`. Before your own kernels use it, call
 * `lamina_buffer_enqueue_wait`. */
lamina_status lamina_buffer_allocate(lamina_device* device, const lamina_buffer_info* info, lamina_buffer** buffer);
/* Uses your memory. `release(owner)` is called as for a `lamina_slice`. If `release` is NULL, keep the memory alive
 * until the buffer and all its views, tickets, stacks and tensors are released. */
lamina_status lamina_buffer_borrow(lamina_device* device, const lamina_buffer_info* info, void (*release)(void* owner),
                                   void* owner, lamina_buffer** buffer);
/* Another layout, or a part, of the same memory. */
lamina_status lamina_buffer_view(const lamina_buffer* buffer, const lamina_buffer_info* info, lamina_buffer** view);
lamina_status lamina_buffer_get_info(const lamina_buffer* buffer, lamina_buffer_info* info);
/* Says that you wrote to the memory, so that the next upload sends its whole stack. */
lamina_status lamina_buffer_mark_overwritten(lamina_buffer* buffer);
/* These two make later work on a stream, or this thread, wait for all uploads to the memory so far. */
lamina_status lamina_buffer_enqueue_wait(const lamina_buffer* buffer, struct CUstream_st* stream);
lamina_status lamina_buffer_wait(const lamina_buffer* buffer);
/* A DLPack tensor of slices x rows x columns (x channels) that shares the memory and outlives the buffer. With an
 * `axis_count` above 0, it has that `shape` instead, and those `strides` in elements. Wait for the uploads yourself. */
struct DLManagedTensor;
lamina_status lamina_buffer_to_dlpack(const lamina_buffer* buffer, int32_t axis_count, const int64_t* shape,
                                      const int64_t* strides, struct DLManagedTensor** tensor);
void lamina_buffer_release(lamina_buffer* buffer);

/* What the GPU does to each number of an upload, in this order. It then rounds to the buffer's type. */
typedef struct lamina_conversion {
  size_t struct_size;
  int32_t rescaled; /* applies each slice's slope and intercept */
  int32_t has_clamp;
  float low;
  float high;
  /* Gives (value - mean) / deviation. A deviation of 0 stands for 1. */
  float mean;
  float deviation;
} lamina_conversion;

/* As `lamina_upload`, to a buffer. Several stacks of one size fill it one after the other along z, as a batch.
 * `conversion` may be NULL. `tickets` is NULL, or has room for a ticket for each stack. */
lamina_status lamina_upload_to_buffer(lamina_uploader* uploader, const lamina_stack* const* stacks, int32_t stack_count,
                                      lamina_buffer* buffer, const lamina_conversion* conversion,
                                      struct CUstream_st* stream, lamina_ticket** tickets);

typedef struct lamina_device_stack_options {
  size_t struct_size;
  /* The stream on which you write to the buffer, which must last while the stack uses it. Each of Lamina's reads comes
   * after the work that is then queued on it, and before later work. Pass `cudaStreamLegacy` for the default stream.
   * With NULL, finish your writes before a call that reads the stack. */
  struct CUstream_st* stream;
  /* As in `lamina_slice`. If `rescales` is not NULL, it has a slope and an intercept for each slice instead. */
  double slope;
  double intercept;
  const double* rescales;
  const char* modality;
  const char* unit;
} lamina_device_stack_options;

/* Makes a stack of a buffer's voxels, which its GPU draws without crossing the bus. `geometry` may be NULL. Elements
 * that are no voxel type are read as float32, but bool as uint8. A call that needs the slices on the host, such as
 * `lamina_stack_get_slice`, downloads them to a copy that the stack keeps. */
lamina_status lamina_stack_borrow_buffer(const lamina_buffer* buffer, const lamina_device_stack_options* options,
                                         const lamina_geometry* geometry, lamina_stack** stack);
/* Gets a new handle to the stack's buffer, or NULL for a stack in host memory. */
lamina_status lamina_stack_get_buffer(const lamina_stack* stack, lamina_buffer** buffer);
/* Changes the stream on which you write to the stack's buffer. You may then destroy the old one. */
lamina_status lamina_stack_set_stream(lamina_stack* stack, struct CUstream_st* stream);

/* ---- Download ---- */

typedef struct lamina_download_options {
  size_t struct_size;
  int32_t strategy; /* auto, ring or packed */
  int32_t threads;  /* 0 for all cores */
} lamina_download_options;

typedef struct lamina_download_request {
  size_t struct_size;
  /* Set one of these two. */
  const lamina_volume* volume;
  const lamina_buffer* buffer;
  int32_t first_z;
  int32_t count;
  /* If not NULL, the download first waits for the work that is now queued on this stream. */
  struct CUstream_st* stream;
  /* Set either `out`, for all slices with no padding, or `slices`, which has `count` pointers to host memory. */
  void* out;
  size_t out_bytes;
  void* const* slices;
  /* NULL, or the row stride of each of `slices`, as in `lamina_slice`. The padding is left alone. */
  const ptrdiff_t* row_strides_bytes;
} lamina_download_request;

typedef struct lamina_download_report {
  size_t struct_size;
  int32_t strategy;
  int32_t threads;
  uint64_t bytes_out;
  uint64_t bytes_on_wire;
  double total_ms;
  double writing_ms;
  double waiting_ms;
  char reason[256];
  char bottleneck[256];
} lamina_download_report;

/* Copies voxels from one GPU to host memory, bit for bit. Reuse it: it keeps the staging ring. */
typedef struct lamina_downloader lamina_downloader;
lamina_status lamina_downloader_create(lamina_device* device, const lamina_download_options* options,
                                       lamina_downloader** downloader);
/* Returns when the voxels are written. A wrong request writes nothing. `report` may be NULL. */
lamina_status lamina_download(lamina_downloader* downloader, const lamina_download_request* request,
                              lamina_download_report* report);
void lamina_downloader_release(lamina_downloader* downloader);

/* ---- Render ---- */

/* An immutable description of a picture: camera, mode, colours and cuts. docs/scenes.md lists its JSON keys. */
typedef struct lamina_scene lamina_scene;
/* "auto"; for CT "bone", "clean-bone", "soft-tissue", "muscle", "skin", "vessels", "angiography", "lung" or "airways";
 * or "mr-brain", "mr-angiography" or "pet". */
lamina_status lamina_scene_preset(const char* name, lamina_scene** scene);
/* The preset that suits the stack, with the window left for each mode to choose. */
lamina_status lamina_scene_for_stack(const lamina_stack* stack, lamina_scene** scene);
/* The same, but a PET opens as an inverted MIP on white. */
lamina_status lamina_scene_opening(const lamina_stack* stack, lamina_scene** scene);
/* Keys that the text leaves out are those of `base`, which may be NULL. */
lamina_status lamina_scene_from_json(const lamina_scene* base, const char* json, lamina_scene** scene);
/* A copy of `base` seen from "anterior", "posterior", "left", "right", "superior" or "inferior". */
lamina_status lamina_scene_look_from(const lamina_scene* base, const char* view, lamina_scene** scene);
/* These three give a copy of `base` that draws a slice. `plane` is "axial", "coronal" or "sagittal"; or NULL, and then
 * `normal` is that of an oblique plane. The position is z if axial, y if coronal and x if sagittal. */
lamina_status lamina_scene_look_at_plane(const lamina_scene* base, const char* plane, const double normal[3],
                                         lamina_scene** scene);
lamina_status lamina_scene_move_to(const lamina_scene* base, const lamina_stack* stack, double position_mm,
                                   lamina_scene** scene);
lamina_status lamina_scene_look_at_slice(const lamina_scene* base, const lamina_stack* stack, int32_t z,
                                         lamina_scene** scene);
/* A copy of `base` with the camera orbited to the right and upwards, and the picture turned clockwise. */
lamina_status lamina_scene_orbit(const lamina_scene* base, double azimuth_deg, double elevation_deg, double roll_deg,
                                 lamina_scene** scene);
lamina_status lamina_scene_to_json(const lamina_scene* scene, char** json);
void lamina_scene_release(lamina_scene* scene);

typedef enum lamina_backend {
  /* The GPU if there is one and it can take the stack, else the CPU. */
  LAMINA_BACKEND_AUTO = 0,
  LAMINA_BACKEND_CUDA = 1,
  LAMINA_BACKEND_CPU = 2,
  LAMINA_BACKEND_REFERENCE = 3
} lamina_backend;

typedef struct lamina_renderer_options {
  size_t struct_size;
  int32_t backend; /* a lamina_backend */
  int32_t strategy;
  int32_t threads;
  lamina_device* device;
} lamina_renderer_options;

typedef struct lamina_frame lamina_frame;

/* A stack that is drawn beside the main one, on its own grid. The scene's "volumes" has its style and its transform. */
typedef struct lamina_volume_layer {
  size_t struct_size;
  const lamina_stack* stack;
  /* NULL, or a stack that hides `stack` where it is 0. */
  const lamina_stack* mask;
} lamina_volume_layer;

/* The position of a C-arm. With both angles 0, the source is behind the patient and the detector in front. */
typedef struct lamina_c_arm {
  size_t struct_size;
  double isocenter_mm[3];
  double primary_angle_deg;      /* LAO; negative for RAO */
  double secondary_angle_deg;    /* cranial; negative for caudal */
  double source_to_isocenter_mm; /* 0 for 750 */
  double source_to_detector_mm;  /* 0 for 1200 */
  double pixel_mm;               /* on the detector; 0 for 0.5 */
} lamina_c_arm;

/* An X-ray pose is x, y and z of four vectors in millimetres: the source, the middle of the detector, and the steps on
 * the detector from one pixel to the next column and to the next row. The two steps must be perpendicular. */
#define LAMINA_POSE_DOUBLES 12
lamina_status lamina_c_arm_get_pose(const lamina_c_arm* arm, double pose_mm[LAMINA_POSE_DOUBLES]);

typedef struct lamina_frame_options {
  size_t struct_size;
  /* Each may be NULL. `mask` hides the stack where it is 0, `labels` is a label map, and `fused` a colour overlay. */
  const lamina_stack* mask;
  const lamina_stack* labels;
  const lamina_stack* fused;
  int32_t depth;
  lamina_stop* stop;
  /* For `cinematic`: an earlier frame with fewer samples, to go on from. */
  const lamina_frame* refine;
  /* For each pixel, where its ray ends: the depth of your own geometry. */
  const float* far_depth_mm;
  /* Up to 32 more volumes, in the order of the scene's "volumes". */
  const lamina_volume_layer* volumes;
  int32_t volume_count;
  /* Gives the frame LAMINA_PLANE_VALUES. For the modes "slice", "mip", "minip", "mean" and "xray". */
  int32_t values;
  /* For "xray": up to 65,536 poses of LAMINA_POSE_DOUBLES each. The frame holds their radiographs one below the other,
   * so it is `pose_count` times as high as the scene's size. */
  const double* poses_mm;
  int32_t pose_count;
  /* More label maps, for labels that overlap. Each counts as one of the 32 volumes. */
  int32_t more_label_count;
  const lamina_stack* const* more_labels;
  /* For `cinematic` while the camera moves: the last frame, whose light is used again if nothing else has changed. */
  const lamina_frame* previous;
} lamina_frame_options;

/* A copy of `base` with every automatic setting fixed, from the current voxels of the stack and the options' layers. */
lamina_status lamina_scene_resolve(const lamina_scene* base, const lamina_stack* stack,
                                   const lamina_frame_options* options, lamina_scene** scene);

/* A mask for `lamina_frame_options` that keeps the patient of a CT, and hides the table. 0 threads are all cores. */
lamina_status lamina_table_mask(const lamina_stack* ct, int32_t threads, lamina_stack** mask);

/* Keeps the stacks that it draws on the GPU, and sends only what was marked as changed. */
typedef struct lamina_renderer lamina_renderer;
lamina_status lamina_renderer_create(const lamina_renderer_options* options, lamina_renderer** renderer);
/* The back end that it tries first, and why. Either result may be NULL. */
lamina_status lamina_renderer_get_backend(const lamina_renderer* renderer, int32_t* backend, const char** reason);
/* Brings the stack up to date on the GPU ahead of a frame, and waits. `bytes_in` may be NULL; it is 0 on the CPU. */
lamina_status lamina_renderer_upload(lamina_renderer* renderer, const lamina_stack* stack, uint64_t* bytes_in);
void lamina_renderer_release(lamina_renderer* renderer);

/* Renders a frame. The slices are read only during the call; a GPU may still be drawing when it returns. */
lamina_status lamina_render(lamina_renderer* renderer, const lamina_stack* stack, const lamina_scene* scene,
                            const lamina_frame_options* options, lamina_frame** frame);

typedef struct lamina_frame_info {
  size_t struct_size;
  int32_t width;
  int32_t height;
  int32_t backend;
  /* The GPU that holds the picture, or -1 for host memory. */
  int32_t device_index;
  const char* reason;
  /* What may make the picture mislead, one to a line. */
  const char* warnings;
  /* The bytes of voxels that were uploaded for this frame. */
  uint64_t bytes_in;
  double upload_ms;
  double prepare_ms;
  double cast_ms;
  /* That of `lamina_frame_options`. `height` counts the rows of all poses together. */
  int32_t pose_count;
  /* The level of a pyramid that it shows; 0 is the finest. */
  int32_t level;
} lamina_frame_info;

typedef enum lamina_plane {
  /* 8-bit red, green, blue and straight alpha. */
  LAMINA_PLANE_PIXELS = 0,
  /* A float of millimetres along each ray; infinity for the background. Needs `lamina_frame_options.depth`. */
  LAMINA_PLANE_DEPTH = 1,
  /* A float of the main stack's value before any window; NaN where a ray meets nothing of it. Add 1 + i for that of
   * `volumes[i]`. In "xray" this plane has the integral over all material. Needs `lamina_frame_options.values`. */
  LAMINA_PLANE_VALUES = 256
} lamina_plane;

/* The warnings of `lamina_frame_info`, without waiting for the picture. */
lamina_status lamina_frame_get_warnings(const lamina_frame* frame, const char** warnings);
/* All of these wait for the picture. Planes have the top row first and no padding, and last as long as the frame. */
lamina_status lamina_frame_wait(const lamina_frame* frame);
lamina_status lamina_frame_get_info(const lamina_frame* frame, lamina_frame_info* info);
lamina_status lamina_frame_get_host_plane(const lamina_frame* frame, int32_t plane, const void** data);
/* Gets a plane in GPU memory, or NULL if the picture is on the host. Finish using it before you release the frame. */
lamina_status lamina_frame_get_device_plane(const lamina_frame* frame, int32_t plane, const void** data);
/* A DLPack tensor of (poses x) rows x columns (x 4) where the picture is, or with `on_host` in host memory. It outlives
 * the frame. Its deleter waits for the GPU, as `cudaFree` does. */
lamina_status lamina_frame_to_dlpack(const lamina_frame* frame, int32_t plane, int32_t on_host,
                                     struct DLManagedTensor** tensor);
/* Like `lamina_frame_to_dlpack`, but the tensor is a copy that you may write to. */
lamina_status lamina_frame_copy_to_dlpack(const lamina_frame* frame, int32_t plane, int32_t on_host,
                                          struct DLManagedTensor** tensor);
/* Calls the deleter of a tensor that nobody took. */
void lamina_dlpack_release(struct DLManagedTensor* tensor);
void lamina_frame_release(lamina_frame* frame);

/* ---- The viewer ---- */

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
