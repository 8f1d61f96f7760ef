lamina_add_library(upload
  src/buffer/buffer_destination.cpp
  src/buffer/buffer_layout.cpp
  src/buffer/buffer_memory.cpp
  src/buffer/buffer_voxels.cpp
  src/buffer/device_buffer.cpp
  src/buffer/device_stack.cpp
  src/device.cpp
  src/download/download_job.cpp
  src/download/downloader.cpp
  src/download/host_tiles.cpp
  src/download/tile_writer.cpp
  src/memory/access_tracker.cpp
  src/memory/memory.cpp
  src/memory/out_of_memory_handler.cpp
  src/memory/pinned.cpp
  src/memory/pinned_ranges.cpp
  src/memory/pool.cpp
  src/packed/estimate_ratio.cpp
  src/packed/packer.cpp
  src/resample/column_table.cpp
  src/resample/device_resample.cpp
  src/resample/grid.cpp
  src/resample/host_loops.cpp
  src/resample/oblique_kernels.cpp
  src/resample/plan.cpp
  src/resample/resample.cpp
  src/resample/resample_planes.cpp
  src/resample/row_kernels.cpp
  src/resample/values.cpp
  src/transfer/autotuner.cpp
  src/transfer/batch.cpp
  src/transfer/chunks.cpp
  src/transfer/job_queue.cpp
  src/transfer/planner.cpp
  src/transfer/ring.cpp
  src/transfer/sources.cpp
  src/transfer/strategy.cpp
  src/transfer/stream_pool.cpp
  src/transfer/ticket.cpp
  src/transfer/timeline.cpp
  src/transfer/upload_job.cpp
  src/transfer/upload_report.cpp
  src/transfer/uploader.cpp
  src/volume/device_volume.cpp
  src/volume/volume_array.cpp
  src/volume/volume_destination.cpp
  src/volume/volume_geometry.cpp
  src/volume/volume_state.cpp)
target_link_libraries(lamina_upload PUBLIC lamina::stack PRIVATE hwy::hwy)
set_source_files_properties(
  src/download/host_tiles.cpp src/packed/packer.cpp src/resample/oblique_kernels.cpp src/resample/row_kernels.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

lamina_add_kernels(lamina_upload
  src/cuda/cuda_gpu.cpp
  src/cuda/errors.cpp
  src/cuda/kernels.cu
  src/cuda/primary_context.cpp
  src/cuda/resample_kernels.cu
  src/cuda/survey.cpp)
if(LAMINA_HAS_CUDA)
  # The CUDA runtime cannot be unloaded, so a plug-in that holds it must stay mapped after dlclose.
  target_link_options(lamina_upload INTERFACE "LINKER:-z,nodelete")
else()
  target_sources(lamina_upload PRIVATE src/cuda/no_cuda.cpp)
endif()
