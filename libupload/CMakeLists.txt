find_package(hwy REQUIRED)

lamina_add_library(upload
  src/batch.cpp
  src/chunks.cpp
  src/device.cpp
  src/device_volume.cpp
  src/experience.cpp
  src/job_queue.cpp
  src/lanes.cpp
  src/memory.cpp
  src/packed/packer.cpp
  src/packed/sample.cpp
  src/pinned.cpp
  src/planner.cpp
  src/pool.cpp
  src/ranges.cpp
  src/relief.cpp
  src/ring.cpp
  src/sources.cpp
  src/strategy.cpp
  src/ticket.cpp
  src/timeline.cpp
  src/upload_job.cpp
  src/upload_report.cpp
  src/uploader.cpp
  src/volume_array.cpp
  src/volume_geometry.cpp
  src/volume_state.cpp)
target_link_libraries(lamina_upload PUBLIC lamina::stack PRIVATE hwy::hwy)
set_source_files_properties(src/packed/packer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

lamina_add_kernels(lamina_upload
  src/cuda/context.cpp
  src/cuda/cuda_gpu.cpp
  src/cuda/errors.cpp
  src/cuda/kernels.cu
  src/cuda/survey.cpp)
if(LAMINA_HAS_CUDA)
  # The CUDA runtime cannot be unloaded, so a plug-in that holds it must stay mapped after dlclose.
  target_link_options(lamina_upload INTERFACE "LINKER:-z,nodelete")
else()
  target_sources(lamina_upload PRIVATE src/no_cuda.cpp)
endif()
