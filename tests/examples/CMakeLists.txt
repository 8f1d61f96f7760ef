add_subdirectory("${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/examples")
lamina_configure_target(borrow_slices)

# 2 mm at an opacity of 0.4 a millimetre stop 1 - 0.6^2 of the light, which is 163 of 255.
add_test(NAME Examples.BorrowSlicesShowsTheChangedSlice COMMAND borrow_slices)
set_tests_properties(Examples.BorrowSlicesShowsTheChangedSlice PROPERTIES
  LABELS examples PASS_REGULAR_EXPRESSION "^air: alpha 0\n2 mm of bone: alpha 163\n$")

add_test(NAME Examples.TheReadmeQuotesBorrowSlices
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/readme_test.cmake")
set_tests_properties(Examples.TheReadmeQuotesBorrowSlices PROPERTIES LABELS examples)
