# The C API with the fake GPU linked in. host_test.cpp loads it as a plug-in, and Python's tests as their library.
add_library(lamina_c_double MODULE double.cpp plug_in.cpp)
lamina_configure_target(lamina_c_double)
lamina_export_only_c(lamina_c_double)
target_link_libraries(lamina_c_double PRIVATE lamina_gpu_double)

lamina_add_tests(c
  api_test.cpp buffer_test.cpp failing_new.cpp faults_test.cpp host_test.cpp resample_test.cpp stress_test.cpp
  volumes_test.cpp)
if(NOT LAMINA_CORE_ONLY)
  target_sources(c_tests PRIVATE analysis_test.cpp labels_test.cpp)
  target_compile_definitions(c_tests PRIVATE "LAMINA_HAS_ALIGNMENT=$<BOOL:${LAMINA_HAS_ALIGNMENT}>")
endif()
target_link_libraries(c_tests PRIVATE lamina_c_objects lamina_gpu_double ${CMAKE_DL_LIBS})
target_compile_definitions(c_tests PRIVATE "LAMINA_STAYS_LOADED=$<BOOL:${LAMINA_HAS_CUDA}>")
add_dependencies(c_tests lamina_c_double)
