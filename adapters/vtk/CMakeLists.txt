find_package(VTK 9.1 REQUIRED COMPONENTS CommonDataModel RenderingCore RenderingVolume)

lamina_add_library(vtk src/vtk_mapper.cpp src/vtk_scene.cpp src/vtk_stack.cpp)
target_link_libraries(lamina_vtk PUBLIC lamina::render VTK::CommonDataModel VTK::RenderingCore VTK::RenderingVolume)
