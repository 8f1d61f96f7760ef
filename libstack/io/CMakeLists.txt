find_package(GDCM 3.0 REQUIRED)
# Only these modules: all of ITK would bring in a second NIfTI library, whose symbols clash with libnifti2's.
find_package(ITK 5.2 REQUIRED COMPONENTS ITKIONRRD ITKMetaIO)
find_package(ZLIB REQUIRED)
# Debian's NIFTIConfig.cmake looks for its libraries in the wrong folder.
find_path(LAMINA_NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(LAMINA_NIFTI_LIBRARY nifti2 REQUIRED)

lamina_add_library(io
  src/catalog.cpp
  src/dicom/attributes.cpp
  src/dicom/codecs.cpp
  src/dicom/codestream.cpp
  src/dicom/framing.cpp
  src/dicom/grouping.cpp
  src/dicom/image.cpp
  src/dicom/pixels.cpp
  src/dicom/volume.cpp
  src/inflater.cpp
  src/input_file.cpp
  src/itk.cpp
  src/memory_file.cpp
  src/metaimage.cpp
  src/nifti.cpp
  src/nrrd.cpp
  src/samples.cpp
  src/scan.cpp
  src/series.cpp
  src/strings.cpp
  src/text_header.cpp
  src/volume_file.cpp
  src/voxel_block.cpp)
target_include_directories(lamina_io SYSTEM PRIVATE ${GDCM_INCLUDE_DIRS} "${LAMINA_NIFTI_INCLUDE_DIR}" ${ITK_INCLUDE_DIRS})
target_link_libraries(lamina_io PUBLIC lamina::stack
  PRIVATE gdcmMSFF "${LAMINA_NIFTI_LIBRARY}" ITKIONRRD ITKMetaIO ZLIB::ZLIB)
# GDCM's parser is in its headers, where assertions would end the process on a damaged file.
set_source_files_properties(src/dicom/attributes.cpp src/dicom/codecs.cpp PROPERTIES COMPILE_DEFINITIONS NDEBUG)
# GCC 12 sees a null pointer in GDCM's inlined code for empty values.
set_source_files_properties(src/dicom/attributes.cpp PROPERTIES COMPILE_OPTIONS -Wno-nonnull)
