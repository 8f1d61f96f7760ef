# GDCM writes the DICOM files. conda-forge has its headers only with ITK, and its package clashes with ITK's.
find_package(ITK REQUIRED COMPONENTS ITKGDCM)

# The tests of the command line use these helpers too.
add_library(lamina_test_files STATIC dicom_writer.cpp fixture.cpp servers.cpp)
lamina_configure_target(lamina_test_files)
target_compile_options(lamina_test_files PRIVATE -O0)
target_include_directories(lamina_test_files SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${GDCM_INCLUDE_DIRS})
target_link_libraries(lamina_test_files PUBLIC lamina::io lamina_test_support
  PRIVATE CURL::libcurl gdcmMSFF "${LAMINA_ZIP_LIBRARY}" ZLIB::ZLIB)

lamina_add_tests(io
  axis_order_test.cpp
  catalog_test.cpp
  changed_files_test.cpp
  compression_test.cpp
  data_files_test.cpp
  discovery_test.cpp
  locale_test.cpp
  metaimage_test.cpp
  nifti_test.cpp
  nrrd_test.cpp
  other_volumes_test.cpp
  real_scans_test.cpp
  save_test.cpp
  spacing_test.cpp
  zarr_test.cpp)
target_link_libraries(io_tests PRIVATE
  lamina::render lamina_test_files JPEG::JPEG nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ZLIB::ZLIB)
target_include_directories(io_tests PRIVATE .)
add_subdirectory(dicom)
add_subdirectory(pictures)
add_subdirectory(web)
add_subdirectory(labels)
