find_package(GDCM 3.0 REQUIRED)
# Only these modules: all of ITK would bring in a second NIfTI library, whose symbols clash with libnifti2's.
find_package(ITK 5.2 REQUIRED COMPONENTS ITKIONRRD ITKMetaIO)
find_package(CURL 7.85 REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's package file for libzip insists on its programs.
find_library(LAMINA_ZIP_LIBRARY zip REQUIRED)
# Debian's NIFTIConfig.cmake looks for its libraries in the wrong folder.
find_path(LAMINA_NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(LAMINA_NIFTI_LIBRARY nifti2 REQUIRED)

lamina_add_library(io
  src/catalog.cpp
  src/dicom/attributes.cpp
  src/dicom/character_sets.cpp
  src/dicom/codecs.cpp
  src/dicom/codestream.cpp
  src/dicom/colors.cpp
  src/dicom/decoder.cpp
  src/dicom/file.cpp
  src/dicom/framing.cpp
  src/dicom/grouping.cpp
  src/dicom/images.cpp
  src/dicom/loading.cpp
  src/dicom/mosaic.cpp
  src/dicom/pet.cpp
  src/dicom/pixel_layout.cpp
  src/dicom/pixels.cpp
  src/dicom/repeats.cpp
  src/dicom/segmentation.cpp
  src/dicom/volume.cpp
  src/dicom/walker.cpp
  src/inflater.cpp
  src/input_file.cpp
  src/itk.cpp
  src/listing.cpp
  src/memory_file.cpp
  src/metaimage.cpp
  src/nifti.cpp
  src/nrrd.cpp
  src/nrrd_segments.cpp
  src/pictures/bmp.cpp
  src/pictures/file_names.cpp
  src/pictures/folders.cpp
  src/pictures/jpeg.cpp
  src/pictures/picture.cpp
  src/pictures/png.cpp
  src/pictures/tiff.cpp
  src/pictures/tiff_handle.cpp
  src/pictures/tiff_notes.cpp
  src/raw.cpp
  src/samples.cpp
  src/scan.cpp
  src/series.cpp
  src/strings.cpp
  src/text_header.cpp
  src/text_voxels.cpp
  src/volume_file.cpp
  src/voxel_block.cpp
  src/vtk_legacy.cpp
  src/web/dicomweb.cpp
  src/web/http.cpp
  src/web/multipart.cpp
  src/writing/grid_volume.cpp
  src/writing/headers.cpp
  src/writing/save.cpp
  src/writing/tiff_header.cpp
  src/zip_archive.cpp)
target_include_directories(lamina_io SYSTEM PRIVATE ${GDCM_INCLUDE_DIRS} "${LAMINA_NIFTI_INCLUDE_DIR}" ${ITK_INCLUDE_DIRS})
target_link_libraries(lamina_io PUBLIC lamina::stack
  PRIVATE gdcmMSFF "${LAMINA_NIFTI_LIBRARY}" ITKIONRRD ITKMetaIO CURL::libcurl JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB
  "${LAMINA_ZIP_LIBRARY}" $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Assertions in GDCM's headers would end the process on a damaged file.
set_source_files_properties(src/dicom/codecs.cpp PROPERTIES COMPILE_DEFINITIONS NDEBUG)
# ITK's headers do not mix with others.
set_source_files_properties(src/itk.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
