# Finds the libraries that this build needs, and names all that are missing in one message.

set(missing_debian "")
set(missing_conda "")

# Each of these takes the names of the Debian package and of the conda-forge package first.
macro(lamina_need_found debian conda variable)
  if(NOT ${variable})
    list(APPEND missing_debian ${debian})
    list(APPEND missing_conda ${conda})
  endif()
endmacro()

macro(lamina_need_package debian conda package)
  find_package(${package} ${ARGN} QUIET)
  lamina_need_found(${debian} ${conda} ${package}_FOUND)
endmacro()

macro(lamina_need_library debian conda variable name)
  find_library(${variable} ${name} ${ARGN})
  lamina_need_found(${debian} ${conda} ${variable})
endmacro()

macro(lamina_need_header debian conda variable header)
  find_path(${variable} ${header} ${ARGN})
  lamina_need_found(${debian} ${conda} ${variable})
endmacro()

# lamina_find_toolkit(VTK|ITK HEADER FOLDERS ... LIBRARIES ...) finds some of a toolkit's libraries without its CMake
# package, which would load all of the toolkit's dependencies, such as MPI, Qt or HDF5. It sets LAMINA_NAME_INCLUDE_DIR,
# LAMINA_NAME_LIBRARIES, and LAMINA_NAME_SUFFIX, which ends the libraries' names. What is missing has NOTFOUND.
function(lamina_find_toolkit toolkit header)
  cmake_parse_arguments(PARSE_ARGV 2 wanted "" "" "FOLDERS;LIBRARIES")
  set(hints HINTS ${${toolkit}_ROOT} ENV ${toolkit}_ROOT)
  if(${toolkit}_DIR)
    list(APPEND hints "${${toolkit}_DIR}/../../.." "${${toolkit}_DIR}/../../../..")
  endif()
  find_path(LAMINA_${toolkit}_INCLUDE_DIR ${header} ${hints} PATH_SUFFIXES ${wanted_FOLDERS})
  set(folder "${LAMINA_${toolkit}_INCLUDE_DIR}")
  string(REGEX MATCH "-[0-9]+[.][0-9]+$" suffix "${folder}")
  set(libraries NOTFOUND)
  if(folder)
    set(libraries "")
    foreach(name IN LISTS wanted_LIBRARIES)
      find_library(LAMINA_${toolkit}_${name} ${name}${suffix} HINTS "${folder}/../../lib")
      list(APPEND libraries "${LAMINA_${toolkit}_${name}}")
    endforeach()
  endif()
  set(LAMINA_${toolkit}_LIBRARIES "${libraries}" PARENT_SCOPE)
  set(LAMINA_${toolkit}_SUFFIX "${suffix}" PARENT_SCOPE)
endfunction()

# Turns LAMINA_HAS_FEATURE on if all of `paths` were found. Otherwise the option LAMINA_FEATURE says whether that is an
# error or only a notice.
macro(lamina_need_for_feature debian conda feature toolkit paths)
  if(NOT "${paths}" MATCHES NOTFOUND)
    set(LAMINA_HAS_${feature} ON)
  elseif(LAMINA_${feature} STREQUAL AUTO)
    string(TOLOWER ${feature} noun)
    message(NOTICE "Lamina: this build has no ${noun}, as ${toolkit} (${debian} or ${conda}) was not found")
  else()
    lamina_need_found(${debian} ${conda} LAMINA_HAS_${feature})
  endif()
endmacro()

lamina_need_package(nlohmann-json3-dev nlohmann_json nlohmann_json 3.11)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  lamina_need_package(libhwy-dev libhwy hwy)
  if(LAMINA_BUILD_C)
    lamina_need_header(libdlpack-dev dlpack LAMINA_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
  endif()
endif()

if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT LAMINA_CORE_ONLY)
  lamina_need_package(libcli11-dev cli11 CLI11)
  lamina_need_package(libcurl4-openssl-dev libcurl CURL 7.85)
  lamina_need_package(libfmt-dev fmt fmt)
  lamina_need_package(libfreetype-dev freetype Freetype)
  lamina_need_package(libc6-dev libiconv Iconv)
  lamina_need_package(libjpeg-dev libjpeg-turbo JPEG)
  lamina_need_package(libpng-dev libpng PNG)
  lamina_need_package(libpugixml-dev pugixml pugixml)
  lamina_need_package(libtiff-dev libtiff TIFF 4.5)
  lamina_need_package(zlib1g-dev zlib ZLIB)

  # The package files of these are missing, or insist on programs that we do not need.
  lamina_need_library(libblosc-dev blosc LAMINA_BLOSC_LIBRARY blosc)
  lamina_need_library(libcharls-dev charls LAMINA_CHARLS_LIBRARY charls)
  lamina_need_library(libdeflate-dev libdeflate LAMINA_DEFLATE_LIBRARY deflate)
  set(gdcm_hints HINTS ${GDCM_ROOT} ENV GDCM_ROOT)
  if(GDCM_DIR)
    list(APPEND gdcm_hints "${GDCM_DIR}/.." "${GDCM_DIR}/../.." "${GDCM_DIR}/../../..")
  endif()
  lamina_need_library(libgdcm-dev gdcm LAMINA_JPEG12_LIBRARY gdcmjpeg12 ${gdcm_hints} PATH_SUFFIXES lib)
  lamina_need_library(libgdcm-dev gdcm LAMINA_JPEG16_LIBRARY gdcmjpeg16 ${gdcm_hints} PATH_SUFFIXES lib)
  lamina_need_header(libgdcm-dev gdcm LAMINA_GDCM_INCLUDE_DIR gdcmjpeg/12/jpeglib.h ${gdcm_hints}
    PATH_SUFFIXES include/gdcm-3.3 include/gdcm-3.2 include/gdcm-3.0)
  lamina_need_library(libisal-dev isa-l LAMINA_ISAL_LIBRARY isal)
  lamina_need_library(libopenjp2-7-dev openjpeg LAMINA_OPENJPEG_LIBRARY openjp2)
  lamina_need_header(libopenjp2-7-dev openjpeg LAMINA_OPENJPEG_INCLUDE_DIR openjpeg.h PATH_SUFFIXES openjpeg-2.5)
  lamina_need_library(libzip-dev libzip LAMINA_ZIP_LIBRARY zip)
  lamina_need_library(libzstd-dev zstd LAMINA_ZSTD_LIBRARY zstd)

  find_file(LAMINA_FONT DejaVuSans.ttf
    PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES fonts truetype/dejavu dejavu dejavu-sans-fonts truetype TTF
    DOC "The TrueType font that is compiled in for annotations")
  lamina_need_found(fonts-dejavu-core font-ttf-dejavu-sans-mono LAMINA_FONT)

  set(LAMINA_HAS_SURFACES OFF)
  if(LAMINA_SURFACES)
    set(vtk_folders include/vtk)
    foreach(minor RANGE 1 12)
      list(PREPEND vtk_folders include/vtk-9.${minor})
    endforeach()
    # These libraries link no OpenGL or X11.
    lamina_find_toolkit(VTK vtkFlyingEdges3D.h FOLDERS ${vtk_folders}
      LIBRARIES vtkFiltersCore vtkCommonExecutionModel vtkCommonDataModel vtkCommonMisc vtkCommonCore vtksys)
    # Debian's build of this calls libm without linking it, and so crashes `dlopen` in a host that has no libm. Named
    # before libm, it is relocated after it.
    find_library(LAMINA_VTK_kissfft vtkkissfft${LAMINA_VTK_SUFFIX} HINTS "${LAMINA_VTK_INCLUDE_DIR}/../../lib")
    if(LAMINA_VTK_kissfft)
      list(APPEND LAMINA_VTK_LIBRARIES "-Wl,--push-state,--no-as-needed,${LAMINA_VTK_kissfft},--pop-state")
    endif()
    lamina_need_for_feature(libvtk9-dev vtk-base SURFACES "VTK 9" "${LAMINA_VTK_LIBRARIES}")
  endif()

  set(LAMINA_HAS_ALIGNMENT OFF)
  if(LAMINA_ALIGNMENT)
    lamina_find_toolkit(ITK itkMattesMutualInformationImageToImageMetricv4.h
      FOLDERS include/ITK-5.4 include/ITK-5.3 include/ITK-5.2
      LIBRARIES ITKOptimizersv4 ITKTransform ITKCommon itkvnl_algo itkvnl itkv3p_netlib itksys)
    set(LAMINA_ITK_INCLUDE_DIRS "${LAMINA_ITK_INCLUDE_DIR}")
    # Some builds of ITK have no copy of Eigen of their own.
    if(LAMINA_ITK_INCLUDE_DIR AND NOT EXISTS "${LAMINA_ITK_INCLUDE_DIR}/itkeigen")
      find_path(LAMINA_EIGEN_INCLUDE_DIR Eigen/Core HINTS "${LAMINA_ITK_INCLUDE_DIR}/.." PATH_SUFFIXES eigen3)
      list(APPEND LAMINA_ITK_INCLUDE_DIRS "${LAMINA_EIGEN_INCLUDE_DIR}")
    endif()
    lamina_need_for_feature(libinsighttoolkit5-dev libitk-devel ALIGNMENT "ITK 5"
      "${LAMINA_ITK_INCLUDE_DIRS};${LAMINA_ITK_LIBRARIES}")
  endif()

  # Only its adapter and the benchmark's comparisons use ITK's package, and the tests of those.
  block(SCOPE_FOR VARIABLES PROPAGATE ITK_FOUND ITK_INCLUDE_DIRS)
    # Debian's ITK loads GDCM's package, which lists every program of its own that is not installed.
    set(CMAKE_MESSAGE_LOG_LEVEL NOTICE)
    find_package(ITK 5.2 QUIET COMPONENTS ITKCommon)
  endblock()
  if(LAMINA_BUILD_TESTS)
    lamina_need_found(libinsighttoolkit5-dev libitk-devel ITK_FOUND)
  endif()
endif()

if(missing_debian)
  foreach(names missing_debian missing_conda)
    list(REMOVE_DUPLICATES ${names})
    list(JOIN ${names} " " ${names})
  endforeach()
  message(FATAL_ERROR "Lamina needs libraries that are missing or too old. Install them with one of:\n"
    "  apt-get install ${missing_debian}\n"
    "  conda install -c conda-forge ${missing_conda}")
endif()
