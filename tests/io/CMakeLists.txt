find_package(GDCM 3.0 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

lamina_add_tests(io
  catalog_test.cpp
  dicom_geometry_test.cpp
  dicom_pixels_test.cpp
  dicom_refusal_test.cpp
  dicom_writer.cpp
  fixture.cpp
  metaimage_test.cpp
  nifti_test.cpp
  nrrd_test.cpp
  real_scans_test.cpp)
target_include_directories(io_tests SYSTEM PRIVATE ${GDCM_INCLUDE_DIRS})
target_link_libraries(io_tests PRIVATE lamina::io gdcmMSFF nlohmann_json::nlohmann_json ZLIB::ZLIB)
