lamina_add_tests(itk itk_stack_test.cpp)
target_link_libraries(itk_tests PRIVATE lamina::itk)
