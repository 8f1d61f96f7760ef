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

  # VTK's package would load all of VTK's dependencies, such as MPI and Qt. These libraries link no OpenGL or X11.
  set(LAMINA_HAS_SURFACES OFF)
  if(LAMINA_SURFACES)
    set(vtk_hints HINTS ${VTK_ROOT} ENV VTK_ROOT)
    if(VTK_DIR)
      list(APPEND vtk_hints "${VTK_DIR}/../../.." "${VTK_DIR}/../../../..")
    endif()
    set(vtk_folders include/vtk)
    foreach(minor RANGE 1 12)
      list(PREPEND vtk_folders include/vtk-9.${minor})
    endforeach()
    find_path(LAMINA_VTK_INCLUDE_DIR vtkFlyingEdges3D.h ${vtk_hints} PATH_SUFFIXES ${vtk_folders})
    string(REGEX MATCH "-9[.][0-9]+$" vtk_suffix "${LAMINA_VTK_INCLUDE_DIR}")
    set(LAMINA_VTK_LIBRARIES "")
    if(LAMINA_VTK_INCLUDE_DIR)
      foreach(name FiltersCore CommonExecutionModel CommonDataModel CommonMisc CommonCore sys)
        find_library(LAMINA_VTK_${name} vtk${name}${vtk_suffix} HINTS "${LAMINA_VTK_INCLUDE_DIR}/../../lib")
        list(APPEND LAMINA_VTK_LIBRARIES "${LAMINA_VTK_${name}}")
      endforeach()
      # Debian's build of this calls libm without linking it, and so crashes `dlopen` in a host that has no libm. Named
      # before libm, it is relocated after it.
      find_library(LAMINA_VTK_kissfft vtkkissfft${vtk_suffix} HINTS "${LAMINA_VTK_INCLUDE_DIR}/../../lib")
      if(LAMINA_VTK_kissfft)
        list(APPEND LAMINA_VTK_LIBRARIES "-Wl,--push-state,--no-as-needed,${LAMINA_VTK_kissfft},--pop-state")
      endif()
    endif()
    if(LAMINA_VTK_LIBRARIES AND NOT LAMINA_VTK_LIBRARIES MATCHES NOTFOUND)
      set(LAMINA_HAS_SURFACES ON)
    elseif(LAMINA_SURFACES STREQUAL AUTO)
      message(NOTICE "Lamina: surfaces are left out, as VTK 9 (libvtk9-dev or vtk-base) was not found")
    else()
      lamina_need_found(libvtk9-dev vtk-base LAMINA_HAS_SURFACES)
    endif()
  endif()

  # Only its adapter and the benchmark's comparisons use ITK, and the tests of those.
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
