# Also a project by itself, which uses an installed Lamina as yours would: cmake -S examples -B build-examples
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(lamina_examples LANGUAGES C CXX)
  find_package(lamina REQUIRED COMPONENTS render phantom OPTIONAL_COMPONENTS c itk viewer vtk)
endif()

add_executable(borrow_slices borrow_slices.cpp)
target_link_libraries(borrow_slices PRIVATE lamina::render)

add_executable(draw_phantom fetch_content/draw_phantom.cpp)
target_link_libraries(draw_phantom PRIVATE lamina::render lamina::phantom)

if(TARGET lamina::c)
  add_library(c_plug_in MODULE c_plug_in/plug_in.c)
  target_link_libraries(c_plug_in PRIVATE lamina::c)
  add_executable(c_host c_plug_in/host.c)
  target_link_libraries(c_host PRIVATE ${CMAKE_DL_LIBS})
endif()

if(TARGET lamina::itk)
  add_executable(itk_pipeline itk_pipeline.cpp)
  target_link_libraries(itk_pipeline PRIVATE lamina::itk lamina::render lamina::phantom)
endif()

if(TARGET lamina::viewer)
  add_executable(live_viewer live_viewer.cpp)
  target_link_libraries(live_viewer PRIVATE lamina::viewer)
endif()

if(TARGET lamina::vtk)
  find_package(VTK REQUIRED COMPONENTS RenderingOpenGL2 RenderingVolumeOpenGL2)
  add_executable(vtk_mapper vtk_mapper.cpp)
  target_link_libraries(vtk_mapper PRIVATE lamina::vtk ${VTK_LIBRARIES})
  vtk_module_autoinit(TARGETS vtk_mapper MODULES ${VTK_LIBRARIES})
endif()

if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
  enable_language(CUDA)
  add_executable(own_kernel own_kernel.cu)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  target_compile_options(own_kernel PRIVATE -std=c++20)
  target_link_libraries(own_kernel PRIVATE lamina::upload)
endif()
