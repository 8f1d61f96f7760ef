/* Renderers and their frames. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_RENDER_H
#define LAMINA_RENDER_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_device.h"
#include "lamina_scene.h"

#ifdef __cplusplus
extern "C" {
#endif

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
struct DLManagedTensor;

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
  /* As in `lamina_frame_options`. `height` counts the rows of all poses together. */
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

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
