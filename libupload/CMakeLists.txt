lamina_add_library(upload
  src/batch.cpp
  src/chunks.cpp
  src/device.cpp
  src/device_volume.cpp
  src/job_queue.cpp
  src/lanes.cpp
  src/pinned.cpp
  src/planner.cpp
  src/ring.cpp
  src/sources.cpp
  src/strategy.cpp
  src/ticket.cpp
  src/upload_job.cpp
  src/uploader.cpp
  src/volume_array.cpp
  src/volume_state.cpp)
target_link_libraries(lamina_upload PUBLIC lamina::stack)

lamina_add_kernels(lamina_upload
  src/cuda/context.cpp
  src/cuda/cuda_gpu.cpp
  src/cuda/errors.cpp
  src/cuda/kernels.cu
  src/cuda/survey.cpp)
if(NOT LAMINA_HAS_CUDA)
  target_sources(lamina_upload PRIVATE src/no_cuda.cpp)
endif()
