# What makes an installed Lamina findable, and the Debian package.
include(CMakePackageConfigHelpers)

get_property(LAMINA_COMPONENTS GLOBAL PROPERTY LAMINA_COMPONENTS)
configure_package_config_file(cmake/laminaConfig.cmake.in laminaConfig.cmake INSTALL_DESTINATION "${LAMINA_PACKAGE_DIR}"
  PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(laminaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/laminaConfig.cmake" "${PROJECT_BINARY_DIR}/laminaConfigVersion.cmake"
  DESTINATION "${LAMINA_PACKAGE_DIR}")

# lamina_add_pkg_config(NAME DESCRIPTION REQUIRES LIBS). Paths are from the file's own, so an installation can be moved.
function(lamina_add_pkg_config name description requires libs)
  file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(RELATIVE_PATH to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  configure_file(cmake/lamina.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

if(TARGET lamina_c)
  lamina_add_pkg_config(lamina "The C API" "" "-llamina")
endif()
set(core_libs "-llamina_phantom -llamina_render -llamina_upload -llamina_stack -pthread")
if(upload IN_LIST LAMINA_COMPONENTS)
  if(LAMINA_HAS_CUDA)
    # NVIDIA allows passing its runtime on. With it, a program links without the toolkit.
    file(REAL_PATH "${CUDA_cudart_static_LIBRARY}" cudart)
    install(FILES "${cudart}" DESTINATION "${CMAKE_INSTALL_LIBDIR}" RENAME liblamina_cudart.a)
    string(APPEND core_libs " -llamina_cudart -ldl -lrt -Wl,-z,nodelete")
  endif()
  lamina_add_pkg_config(lamina-core "The C++20 libraries stack, upload, render and phantom" libhwy "${core_libs}")
endif()
lamina_add_pkg_config(lamina-bridge "The bridge to a 64-bit lamina program" "" "-llamina_bridge -pthread")

install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
install(FILES README.md CONTRIBUTING.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}" PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(LAMINA_PACKAGER "The Lamina project" CACHE STRING "The Debian package's maintainer")
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "${LAMINA_PACKAGER}")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "uploads and ray-casts stacks of CT, MR and microscope slices")
  set(CPACK_PACKAGE_DESCRIPTION "The lamina program, the C library, and the C++ libraries with their headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libhwy-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg")
  include(CPack)
endif()
