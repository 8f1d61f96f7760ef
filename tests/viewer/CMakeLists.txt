lamina_configure_target(live_viewer)

# scripts/test installs Playwright, the browsers and JupyterLab.
find_program(LAMINA_CHROMIUM NAMES $ENV{LAMINA_CHROMIUM} chromium chromium-browser)
find_program(LAMINA_FIREFOX NAMES $ENV{LAMINA_FIREFOX} firefox-esr)
find_program(LAMINA_JUPYTER_LAB NAMES $ENV{LAMINA_JUPYTER_LAB} jupyter-lab
  HINTS ENV CONDA_PREFIX "${PROJECT_SOURCE_DIR}/build-conda/peers" PATH_SUFFIXES bin NO_CACHE)

# lamina_add_browser_test(NAME PROJECT PROGRAM...) runs a project of playwright.config.ts, if the programs were found.
function(lamina_add_browser_test name project)
  add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/node_modules/.bin/playwright" test
    --config "${CMAKE_CURRENT_SOURCE_DIR}" --project ${project})
  set(environment "LAMINA_BUILD_DIR=${PROJECT_BINARY_DIR}")
  foreach(program LAMINA_PYTHON LAMINA_CHROMIUM LAMINA_FIREFOX LAMINA_JUPYTER_LAB)
    list(APPEND environment "${program}=${${program}}")
  endforeach()
  set_tests_properties(${name} PROPERTIES LABELS viewer TIMEOUT 1200 RUN_SERIAL ON ENVIRONMENT "${environment}")
  foreach(program IN LISTS ARGN)
    lamina_test_needs(${name} ${program})
  endforeach()
endfunction()

lamina_add_browser_test(Viewer.InChromium chromium LAMINA_CHROMIUM)
lamina_add_browser_test(Viewer.InFirefox firefox LAMINA_FIREFOX)
if(LAMINA_BUILD_C)
  lamina_add_browser_test(Viewer.InJupyter jupyter LAMINA_CHROMIUM LAMINA_JUPYTER_LAB)
  lamina_add_pytest(Viewer.FromPython viewer test_following.py)
endif()
