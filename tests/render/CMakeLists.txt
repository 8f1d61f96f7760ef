lamina_add_tests(render
  acceleration_test.cpp
  bricks_test.cpp
  closed_form_test.cpp
  orientation_test.cpp
  pictures.cpp
  renderer_test.cpp
  scene_test.cpp)
target_link_libraries(render_tests PRIVATE lamina::render lamina_gpu_double)
