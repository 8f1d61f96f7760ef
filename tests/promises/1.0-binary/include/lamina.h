/* Lamina's C API: the shared library `lamina::c`, which exports nothing else. It is C99, and mirrors the C++ API, whose
 * headers say more of each call.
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

/* One line on this thread's last call that failed, valid until its next one does. */
const char* lamina_last_error(void);
/* "major.minor.patch". */
const char* lamina_version(void);
void lamina_text_release(char* text);

/* Makes the calls that are given it end soon with LAMINA_CANCELLED, from its request on. */
typedef struct lamina_stop lamina_stop;
lamina_status lamina_stop_create(lamina_stop** stop);
lamina_status lamina_stop_request(lamina_stop* stop);
void lamina_stop_release(lamina_stop* stop);
/* For interpreters, whose own handler only takes a note: a stop that is requested by a SIGINT during the call that is
 * given it. That call wraps the process's handler, and passes the signal on. It has no effect if there is no handler,
 * or another call is using it. Do not release it. */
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
  /* If set, `release(owner)` is called once, on any thread, when Lamina needs the slice no more; but not if the call
   * that was given it fails. Without it, the slice is read only during a call that was given its stack, or until that
   * call's ticket frees the source. */
  void (*release)(void* owner);
  void* owner;
} lamina_slice;

/* In LPS millimetres. An array of zeros stands for the default: an axial stack of 1 mm voxels. */
typedef struct lamina_geometry {
  size_t struct_size;
  double spacing_mm[3];
  /* The centre of the first voxel. */
  double origin_mm[3];
  /* Where the column, the row and the slice number grow. */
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

/* Columns, rows and slices. */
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
/* With unit axes, and no `slice_positions_mm`. */
lamina_status lamina_stack_get_geometry(const lamina_stack* stack, lamina_geometry* geometry);
/* Slice `z` with no owner, valid while the stack has it, and its first voxel's centre. Either result may be NULL. */
lamina_status lamina_stack_get_slice(const lamina_stack* stack, int32_t z, lamina_slice* slice, double position_mm[3]);

/* Say that you wrote to slices, or to a box; to all voxels if that is NULL. They never wait. */
lamina_status lamina_stack_mark_changed(lamina_stack* stack, int32_t first_z, int32_t count);
lamina_status lamina_stack_mark_box_changed(lamina_stack* stack, const lamina_box* box);

/* While an edit lives, nothing in Lamina reads the slices, so you may write to them and mark them. Its changes are
 * published as one when it is released. For one thread at a time. */
typedef struct lamina_edit lamina_edit;
/* Waits for the stack's readers. */
lamina_status lamina_stack_edit(lamina_stack* stack, lamina_edit** edit);
lamina_status lamina_edit_replace(lamina_edit* edit, int32_t z, const lamina_slice* slice);
/* Without a position, the slice goes as far past the last as that is past the one before. */
lamina_status lamina_edit_append(lamina_edit* edit, const lamina_slice* slice, const double position_mm[3]);
lamina_status lamina_edit_set_geometry(lamina_edit* edit, const lamina_geometry* geometry);
void lamina_edit_release(lamina_edit* edit);

/* ---- Files. A library that was built with LAMINA_CORE_ONLY gives LAMINA_UNSUPPORTED. ---- */

typedef struct lamina_open_options {
  size_t struct_size;
  int32_t threads; /* 0 for all cores */
  /* Refuses a header that names a data file outside its folder. Set it for files that someone else sent. */
  int32_t confined;
  /* Replaces the files' own. */
  double spacing_mm[3];
  lamina_stop* stop;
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
   * decoded there. Without it, GDCM runs in your process, and can abort on a damaged file. */
  const char* const* decoder_command;
} lamina_load_options;

/* What a file, a folder or a zip archive holds. Opening reads headers only. */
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
/* Decodes for the process that started this one. Returns an exit code. */
int lamina_serve_decoder(void);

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
/* By CUDA's index, or -1 for the first usable one. */
lamina_status lamina_device_open(int32_t index, lamina_device** device);
lamina_status lamina_device_get_info(const lamina_device* device, lamina_device_info* info);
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
  /* These are of the whole pool: the requests that went to CUDA, those that the cache served, and the budget. */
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

/* A callback stays until this is released, which waits for its calls on other threads. */
typedef struct lamina_callback lamina_callback;
/* Called when memory is short and Lamina has freed all that it can, so that a collector can run: on the failing call's
 * thread, with no lock held. It may release other handles than that call's. The call then tries again. */
lamina_status lamina_memory_on_shortage(lamina_device* device, void (*call)(void* context, uint64_t needed_bytes),
                                        void* context, lamina_callback** callback);
/* Told what is there, and then of each change. Called on any thread, one at a time; it must not call Lamina. */
lamina_status lamina_memory_on_change(lamina_device* device,
                                      void (*call)(void* context, int32_t purpose, int64_t live_bytes,
                                                   int64_t cached_bytes),
                                      void* context, lamina_callback** callback);
void lamina_callback_release(lamina_callback* callback);

/* Host memory that the GPU can read in place, while this lives. */
typedef struct lamina_pinned lamina_pinned;
/* New memory, not zeroed. */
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

/* Keep it: it holds the ring, and learns from its timings. */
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
/* Waits, and copies slices to `out`, with no padding. */
lamina_status lamina_volume_download(const lamina_volume* volume, int32_t first_z, int32_t count, void* out,
                                     size_t out_bytes);
void lamina_volume_release(lamina_volume* volume);

/* An upload in progress. */
typedef struct lamina_ticket lamina_ticket;
/* Starts sending what the volume lacks. With a stream, that is done in its order; pass `cudaStreamLegacy` for the
 * default one. With no `ticket`, waits until the volume is ready. */
lamina_status lamina_upload(lamina_uploader* uploader, const lamina_stack* stack, lamina_volume* volume,
                            struct CUstream_st* stream, lamina_ticket** ticket);
/* Wait until the slices may be rewritten or freed, and until the volume can be sampled. */
lamina_status lamina_ticket_wait_source_free(const lamina_ticket* ticket);
lamina_status lamina_ticket_wait(const lamina_ticket* ticket);
lamina_status lamina_ticket_is_ready(const lamina_ticket* ticket, int32_t* is_ready);
/* Makes later work on the stream wait for the volume. */
lamina_status lamina_ticket_enqueue_wait(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Keeps later uploads, and the volume's release, off the array until the work now on the stream is done. */
lamina_status lamina_ticket_protect_until_done(const lamina_ticket* ticket, struct CUstream_st* stream);
/* Blocks until the slices are staged. */
lamina_status lamina_ticket_get_texture(const lamina_ticket* ticket, lamina_texture* texture);
/* Waits. */
lamina_status lamina_ticket_get_report(const lamina_ticket* ticket, lamina_upload_report* report);
/* Waits until the source is free. The upload goes on. */
void lamina_ticket_release(lamina_ticket* ticket);

/* ---- Render ---- */

/* All that decides a picture; it never changes. docs/scenes.md lists the keys of its JSON form. */
typedef struct lamina_scene lamina_scene;
/* "auto", "bone", "soft-tissue", "vessels" or "lung". */
lamina_status lamina_scene_preset(const char* name, lamina_scene** scene);
/* The preset that suits the stack, with the window left for each mode to choose. */
lamina_status lamina_scene_for_stack(const lamina_stack* stack, lamina_scene** scene);
/* Keys that the text leaves out are those of `base`, which may be NULL. */
lamina_status lamina_scene_from_json(const lamina_scene* base, const char* json, lamina_scene** scene);
/* From "anterior", "posterior", "left", "right", "superior" or "inferior". */
lamina_status lamina_scene_look_from(const lamina_scene* base, const char* view, lamina_scene** scene);
/* With the eye moved to the picture's right and top, and the picture turned clockwise. */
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

typedef struct lamina_frame_options {
  size_t struct_size;
  /* Hides the stack where it is 0; a label map; a second volume in colour. */
  const lamina_stack* mask;
  const lamina_stack* labels;
  const lamina_stack* fused;
  int32_t depth;
  lamina_stop* stop;
  /* For `cinematic`: an earlier frame with fewer samples, to go on from. */
  const lamina_frame* refine;
  /* For each pixel, where its ray ends: the depth of your own geometry. */
  const float* far_depth_mm;
} lamina_frame_options;

/* `base` with all that it leaves open chosen for the stack, and for the options' layers, as they are now. */
lamina_status lamina_scene_resolve(const lamina_scene* base, const lamina_stack* stack,
                                   const lamina_frame_options* options, lamina_scene** scene);

/* Keeps the stacks that it draws on the GPU, and sends only what was marked as changed. */
typedef struct lamina_renderer lamina_renderer;
lamina_status lamina_renderer_create(const lamina_renderer_options* options, lamina_renderer** renderer);
/* The back end that it tries first, and why. Either result may be NULL. */
lamina_status lamina_renderer_get_backend(const lamina_renderer* renderer, int32_t* backend, const char** reason);
/* Brings the stack up to date on the GPU ahead of a frame, and waits. `bytes_in` may be NULL; it is 0 on the CPU. */
lamina_status lamina_renderer_upload(lamina_renderer* renderer, const lamina_stack* stack, uint64_t* bytes_in);
void lamina_renderer_release(lamina_renderer* renderer);

/* Reads the slices only during the call; a GPU may go on drawing after it. */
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
  /* Of voxels, for this frame. */
  uint64_t bytes_in;
  double upload_ms;
  double prepare_ms;
  double cast_ms;
} lamina_frame_info;

typedef enum lamina_plane {
  /* 8-bit red, green, blue and straight alpha. */
  LAMINA_PLANE_PIXELS = 0,
  /* A float of millimetres along each ray; infinity for the background. Needs `lamina_frame_options.depth`. */
  LAMINA_PLANE_DEPTH = 1
} lamina_plane;

/* All of these wait for the picture. Planes have the top row first and no padding, and last as long as the frame. */
lamina_status lamina_frame_wait(const lamina_frame* frame);
lamina_status lamina_frame_get_info(const lamina_frame* frame, lamina_frame_info* info);
lamina_status lamina_frame_get_host_plane(const lamina_frame* frame, int32_t plane, const void** data);
/* NULL if the picture is in host memory. End your own work on it before you release the frame. */
lamina_status lamina_frame_get_device_plane(const lamina_frame* frame, int32_t plane, const void** data);
/* A DLPack tensor of rows x columns (x 4) where the picture is, or with `on_host` in host memory. It outlives the
 * frame. Its deleter waits for the GPU, as `cudaFree` does. */
struct DLManagedTensor;
lamina_status lamina_frame_to_dlpack(const lamina_frame* frame, int32_t plane, int32_t on_host,
                                     struct DLManagedTensor** tensor);
/* Calls the deleter of a tensor that nobody took. */
void lamina_dlpack_release(struct DLManagedTensor* tensor);
void lamina_frame_release(lamina_frame* frame);

/* ---- The viewer ---- */

typedef struct lamina_viewer_options {
  size_t struct_size;
  /* 0 takes a free one. */
  int32_t port;
  int32_t backend;
  /* The IP address to listen on; NULL for 127.0.0.1. */
  const char* address;
  /* Each may be NULL. */
  const lamina_stack* labels;
  const lamina_stack* fused;
  /* As in `lamina_load_options`, for files that are dropped on the page. */
  const char* const* decoder_command;
} lamina_viewer_options;

/* Serves the stack to web browsers from threads of its own, and the page follows each change. It reads the slices at
 * any time, so keep them alive, and write to them only within an edit. LAMINA_UNSUPPORTED in a build without npm. */
typedef struct lamina_viewer lamina_viewer;
lamina_status lamina_viewer_create(const lamina_stack* stack, const lamina_viewer_options* options,
                                   lamina_viewer** viewer);
/* The page's full address, with its secret token. */
lamina_status lamina_viewer_get_url(const lamina_viewer* viewer, const char** url);
/* Waits for its work, so do not call it while you hold an edit of one of its stacks. */
void lamina_viewer_release(lamina_viewer* viewer);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
