# Debian's own Python has the packages that scripts/test installs.
find_program(LAMINA_PYTHON python3 HINTS /usr/bin REQUIRED)

# lamina_add_pytest(NAME LABEL FILE...)
function(lamina_add_pytest name label)
  add_test(NAME ${name} COMMAND "${LAMINA_PYTHON}" -B -m pytest -q -rs ${ARGN} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 900 ENVIRONMENT "LAMINA_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

lamina_add_pytest(Python.Package python test_abi.py test_channels.py test_files.py test_frames.py test_frameworks.py
  test_gpu.py test_images.py test_process.py test_resample.py test_save.py test_stack.py test_tensors.py test_threads.py
  test_volumes.py test_xray.py)
lamina_add_pytest(Python.Labels python test_figures.py test_statistics.py test_surfaces.py)
lamina_add_pytest(Python.Analysis python test_analysis.py)
set_property(TEST Python.Analysis APPEND PROPERTY ENVIRONMENT "LAMINA_HAS_ALIGNMENT=$<BOOL:${LAMINA_HAS_ALIGNMENT}>")
block()
  # scripts/test makes this environment if the system's Python cannot have zarr-python 3.
  if(EXISTS "${PROJECT_SOURCE_DIR}/build-conda/peers/specs.txt" AND NOT DEFINED ENV{CONDA_PREFIX})
    set(LAMINA_PYTHON "${PROJECT_SOURCE_DIR}/build-conda/peers/bin/python3")
  endif()
  lamina_add_pytest(Python.Zarr python test_channel_files.py test_zarr.py test_zarr_web.py)
  # pytest exits with 5 if every file is skipped.
  set_tests_properties(Python.Zarr PROPERTIES SKIP_RETURN_CODE 5)
endblock()
lamina_add_pytest(Installation.OutsideTheCheckout installation test_installation.py -k "not pip_install")
lamina_add_pytest(Installation.WithPip installation test_installation.py -k pip_install)
lamina_add_pytest(Installation.Scripts installation ../packaging/test_scripts.py)
# It builds in this build's folder, and with every core.
set_tests_properties(Installation.WithPip PROPERTIES RUN_SERIAL ON)
# It takes longest, so it starts first.
set_tests_properties(Installation.OutsideTheCheckout PROPERTIES COST 300)
