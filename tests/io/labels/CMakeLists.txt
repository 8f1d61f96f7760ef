target_sources(io_tests PRIVATE contours_test.cpp masks_test.cpp tables_test.cpp)
