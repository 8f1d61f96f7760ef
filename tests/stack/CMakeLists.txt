lamina_add_tests(stack
  changes_test.cpp child_process_test.cpp cores_test.cpp fork_test.cpp label_maps_test.cpp npy_test.cpp
  output_file_test.cpp placement_test.cpp stack_test.cpp threads_test.cpp workers_test.cpp)
target_include_directories(stack_tests PRIVATE "${PROJECT_SOURCE_DIR}/libstack/src")
