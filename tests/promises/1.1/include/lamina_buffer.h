/* Linear GPU memory, such as tensors. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_BUFFER_H
#define LAMINA_BUFFER_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_upload.h"

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
