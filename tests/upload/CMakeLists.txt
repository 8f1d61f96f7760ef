lamina_add_tests(upload
  exactness_test.cpp
  failure_test.cpp
  host_stack.cpp
  incremental_test.cpp
  memory_test.cpp
  planner_test.cpp
  ticket_test.cpp)
target_link_libraries(upload_tests PRIVATE lamina_gpu_double)
# It fills and compares whole volumes.
set_source_files_properties(host_stack.cpp PROPERTIES COMPILE_OPTIONS -O2)
