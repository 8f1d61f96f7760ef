target_sources(lamina_io PRIVATE
  src/labels/contour_filling.cpp
  src/labels/contour_grid.cpp
  src/labels/label_table.cpp
  src/labels/load_labels.cpp
  src/labels/mask_folder.cpp
  src/labels/segments.cpp
  src/labels/structure_set.cpp
  src/labels/structure_set_search.cpp)
