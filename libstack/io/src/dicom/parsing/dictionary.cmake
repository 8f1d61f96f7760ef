# Turns GDCM's copy of the data dictionary into lines of C++. Linking gdcmDICT instead would add 4 MiB of libraries,
# and each program would fill its tables at start-up.
string(REGEX MATCH "gdcm-[0-9.]+$" gdcm_folder "${LAMINA_GDCM_INCLUDE_DIR}")
find_file(LAMINA_DICOM_DICTIONARY Part6.xml HINTS "${LAMINA_GDCM_INCLUDE_DIR}/../../share/${gdcm_folder}/XML"
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "GDCM's copy of the DICOM data dictionary")
if(NOT LAMINA_DICOM_DICTIONARY)
  message(FATAL_ERROR "GDCM's share/${gdcm_folder}/XML/Part6.xml was not found; set LAMINA_DICOM_DICTIONARY to its path.")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LAMINA_DICOM_DICTIONARY}")

block()
  set(entry "<entry group=\"([0-9a-fx]+)\" element=\"([0-9a-fx]+)\".* vr=\"([A-Z_]*)\".* name=\"([^\"]*)\"")
  file(STRINGS "${LAMINA_DICOM_DICTIONARY}" lines ENCODING UTF-8 REGEX "${entry}")
  string(REPLACE "&amp\;" "&" lines "${lines}")
  list(TRANSFORM lines REPLACE "^.*${entry}.*$" "\"\\1\\2|\\3|\\4\",")
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/dicom_dictionary.inc" CONTENT "@lines@\n" @ONLY)
endblock()
set_property(SOURCE src/dicom/parsing/dictionary.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE src/dicom/parsing/dictionary.cpp PROPERTY INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/embedded")
target_sources(lamina_io PRIVATE src/dicom/parsing/dictionary.cpp)
