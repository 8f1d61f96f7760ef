# A library of its own, so that tests can give it figures, or the fake GPU.
add_library(lamina_bench_output STATIC
  timing.cpp upload/buffer_bench.cpp upload/upload_advice.cpp upload/upload_chart.cpp upload/upload_output.cpp
  workload.cpp)
lamina_configure_target(lamina_bench_output)
target_include_directories(lamina_bench_output PUBLIC .)
target_link_libraries(lamina_bench_output PUBLIC lamina_program lamina::upload PRIVATE nlohmann_json::nlohmann_json)

add_library(lamina_peers STATIC peers/itk_peer.cpp peers/peer_process.cpp peers/vtk_peer.cpp)
lamina_configure_target(lamina_peers)
target_include_directories(lamina_peers PUBLIC .)
target_link_libraries(lamina_peers PUBLIC lamina::render nlohmann_json::nlohmann_json)

add_executable(lamina-bench
  alignment/alignment_bench.cpp command_line.cpp labels/labels_bench.cpp
  load/growth_bench.cpp load/growth_cases.cpp load/growth_dicom.cpp load/growth_pictures.cpp
  load/load_bench.cpp load/load_files.cpp render/case_bench.cpp render/case_stacks.cpp render/cases.cpp
  render/cinematic_bench.cpp render/instruction_set.cpp render/render_bench.cpp render/render_output.cpp resample/resample_bench.cpp
  slabs/slab_bench.cpp upload/host_stages.cpp upload/upload_bench.cpp)
lamina_configure_target(lamina-bench)
# Without a GPU it times the uploader's private staging code.
target_include_directories(lamina-bench PRIVATE "${PROJECT_SOURCE_DIR}/libupload/src")
target_link_libraries(lamina-bench PRIVATE
  lamina_bench_output lamina_peers lamina::alignment lamina::analysis lamina::export lamina::surfaces hwy::hwy
  nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ZLIB::ZLIB "${LAMINA_ZIP_LIBRARY}")
add_dependencies(lamina-bench lamina)
# Only for writing the growth table's HTJ2K files.
find_library(LAMINA_OPENJPH_LIBRARY openjph)
if(LAMINA_OPENJPH_LIBRARY)
  target_compile_definitions(lamina-bench PRIVATE LAMINA_HAS_OPENJPH)
  target_link_libraries(lamina-bench PRIVATE "${LAMINA_OPENJPH_LIBRARY}")
endif()
lamina_add_kernels(lamina-bench peers/cuda_peers.cpp)
if(NOT LAMINA_HAS_CUDA)
  target_sources(lamina-bench PRIVATE peers/no_peers.cpp)
endif()
if(LAMINA_INSTALL)
  install(TARGETS lamina-bench)
endif()

find_package(VTK 9.1 QUIET COMPONENTS CommonDataModel RenderingOpenGL2 RenderingVolume RenderingVolumeOpenGL2)
find_package(OpenGL QUIET COMPONENTS EGL OpenGL)
if(VTK_FOUND AND TARGET OpenGL::EGL)
  add_executable(lamina-bench-vtk peers/headless_gl.cpp peers/vtk_program.cpp)
  lamina_configure_target(lamina-bench-vtk)
  target_include_directories(lamina-bench-vtk PRIVATE .)
  # So that VTK calls the program's own glewInit.
  set_target_properties(lamina-bench-vtk PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(lamina-bench-vtk PRIVATE
    lamina::stack nlohmann_json::nlohmann_json ${VTK_LIBRARIES} OpenGL::EGL OpenGL::OpenGL ${CMAKE_DL_LIBS})
  vtk_module_autoinit(TARGETS lamina-bench-vtk MODULES ${VTK_LIBRARIES})
  add_dependencies(lamina_peers lamina-bench-vtk)
endif()

if(TARGET lamina::itk)
  find_package(ITK 5.2 REQUIRED COMPONENTS ITKImageGrid ITKImageStatistics ITKIOGDCM ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOTIFF)
  add_executable(lamina-bench-itk peers/itk_program.cpp peers/itk_resample.cpp peers/itk_statistics.cpp)
  lamina_configure_target(lamina-bench-itk)
  target_include_directories(lamina-bench-itk SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${GDCM_INCLUDE_DIRS})
  target_include_directories(lamina-bench-itk PRIVATE "${PROJECT_SOURCE_DIR}/adapters/itk")
  target_link_libraries(lamina-bench-itk PRIVATE
    lamina::stack nlohmann_json::nlohmann_json gdcmMSFF ITKIOGDCM ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOTIFF
    ITKStatistics ITKTransform "${LAMINA_ZIP_LIBRARY}")
  add_dependencies(lamina_peers lamina-bench-itk)
endif()

if(TARGET lamina_c)
  add_library(lamina_calls MODULE calls/calls_peer.cpp)
  lamina_configure_target(lamina_calls)
  lamina_export_only_c(lamina_calls)
endif()
