lamina_add_library(render
  src/cpu/cpu_caster.cpp
  src/cpu/host_bricks.cpp
  src/cpu/host_light.cpp
  src/cpu/host_volumes.cpp
  src/cpu/packet/kernels.cpp
  src/cuda/device_bricks.cpp
  src/cuda/device_frame.cpp
  src/cuda/device_light.cpp
  src/cuda/device_scene.cpp
  src/cuda/gpu_caster.cpp
  src/cuda/kernel_choice.cpp
  src/cuda/slab_stream.cpp
  src/dispatch.cpp
  src/team_frame.cpp
  src/frame.cpp
  src/masks/lasso.cpp
  src/masks/table_mask.cpp
  src/pick.cpp
  src/plan/brick_grid.cpp
  src/plan/cast_geometry.cpp
  src/plan/cast_plan.cpp
  src/plan/inputs.cpp
  src/plan/light_plan.cpp
  src/plan/path_plan.cpp
  src/plan/pyramid_parts.cpp
  src/plan/slabs.cpp
  src/plan/slice_ranges.cpp
  src/plan/slice_tables.cpp
  src/plan/level_of_detail.cpp
  src/plan/transfer_table.cpp
  src/plan/view_region.cpp
  src/plan/volume_plan.cpp
  src/renderer.cpp
  src/scene/automatic_transfer.cpp
  src/scene/camera.cpp
  src/scene/color_map.cpp
  src/scene/names.cpp
  src/scene/presets.cpp
  src/scene/resolve.cpp
  src/scene/scene_bounds.cpp
  src/scene/scene_json.cpp
  src/scene/slicer_vp.cpp
  src/scene/slicer_vp_json.cpp
  src/scene/validate.cpp
  src/scene/value_summary.cpp)
target_link_libraries(lamina_render PUBLIC lamina::upload PRIVATE hwy::hwy $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Lets sqrt be one instruction. Unlike -ffast-math it changes no result.
set_source_files_properties(src/cpu/cpu_caster.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
# By default GCC keeps a struct of vectors in memory and copies it in small pieces, which stalls the loads after. Lanes
# that are not active read memory that nothing has written, on purpose.
set(gcc_vector_options --param=sra-max-scalarization-size-Ospeed=4096 -Wno-maybe-uninitialized)
# NEON's vectors have a constructor, before which GCC would drop the zeros of a value-initialised struct.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND gcc_vector_options -flifetime-dse=1)
endif()
# Structs of lanes are filled from flat lists, on purpose.
set_source_files_properties(src/cpu/packet/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-ffp-contract=fast;-Wno-missing-braces;$<$<CXX_COMPILER_ID:GNU>:${gcc_vector_options}>")
if(LAMINA_SANITIZE)
  set_source_files_properties(src/cpu/packet/kernels.cpp PROPERTIES COMPILE_DEFINITIONS LAMINA_SANITIZED)
endif()
lamina_add_kernels(lamina_render
  src/cuda/brick_kernels.cu src/cuda/composite_kernels.cu
  src/cuda/general_kernels.cu src/cuda/lamp_kernels.cu src/cuda/path_kernels.cu src/cuda/projection_kernels.cu)

foreach(preset bone soft-tissue vessels lung skin muscle airways clean-bone angiography mr-brain mr-angiography pet)
  lamina_embed(lamina_render "${PROJECT_SOURCE_DIR}/data/presets/${preset}.json")
endforeach()
