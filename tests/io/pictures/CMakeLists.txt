target_sources(io_tests PRIVATE ome_test.cpp pictures_test.cpp tiff_test.cpp tiff_writer.cpp)
