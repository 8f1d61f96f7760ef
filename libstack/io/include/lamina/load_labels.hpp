#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lamina/io.hpp"
#include "lamina/label_maps.hpp"

// Reads segmentations in the forms that people have them; docs/labels.md lists those. Safe to call from any thread.
namespace lamina {

/// A label map, a DICOM segmentation, an RT structure set, or a folder with one mask for each organ.
struct LabelSource {
  std::filesystem::path path;
  /// If set, it is used instead of opening `path`, and its own warnings are left to you.
  std::optional<Catalog> catalog;
  /// Takes only this series of a folder.
  std::optional<int> series;
  int frame = 0;
};

struct LabelOptions {
  /// The scan that the labels are for. A structure set needs it, as contours have no voxels. Its voxels are not read.
  std::optional<Stack> scan;
  /// The scan's `Patient::id`, if known. DICOM labels that name another ID get a warning.
  std::string patient_id;
  /// A file for `read_label_table`, which is applied as by `apply_label_table`.
  std::optional<std::filesystem::path> table;
  /// As in `OpenOptions`.
  bool confined = false;
  /// Its series, frame and `palette_indices` are ignored.
  LoadOptions loading;
};

struct LabelResult {
  /// At least one, and at most `max_label_maps`. Labels that overlap are in different maps, and so stay whole.
  LabelMaps maps;
  std::vector<std::string> warnings;
};

/// Loads the sources as one segmentation. Among several sources, a mask is named after its file, and a label whose
/// number is taken gets a new one.
///
/// Throws as `load` does. Also throws `InvalidArgument` for no source, and for contours with no scan or with one that
/// they do not belong to; `FileError` for masks of different sizes in one folder; and `Unsupported` past a limit.
[[nodiscard]] LabelResult load_labels(std::span<const LabelSource> sources, const LabelOptions& options = {});
[[nodiscard]] LabelResult load_labels(const std::filesystem::path& path, const LabelOptions& options = {});

/// Whether the path is an RT structure set, or a folder or zip archive that holds nothing else. False if it cannot be
/// read. The path of a structure set may continue inside an archive, as in "study.zip/rs.dcm".
[[nodiscard]] bool is_structure_set(const std::filesystem::path& path);

/// The RT structure sets among a catalog's skipped files, as absolute paths for `load_labels`. A catalog skips them
/// because they have no voxels.
[[nodiscard]] std::vector<std::filesystem::path> structure_sets_in(const Catalog& catalog);
/// The RT structure sets in a file, a folder or a zip archive, which needs no image. Leaves out what cannot be read.
[[nodiscard]] std::vector<std::filesystem::path> structure_sets_at(const std::filesystem::path& path);

/// Whether `load_labels` would take each series of the catalog as one mask, instead of only the largest.
[[nodiscard]] bool is_mask_folder(const Catalog& catalog);

/// Reads names and colours as 3D Slicer (.ctbl, .txt, .csv), ITK-SNAP, FreeSurfer or nnU-Net (dataset.json) write them,
/// or lines of a number and a name. Throws `FileError`, naming the line, and `Unsupported` for a file of over 4 MiB.
[[nodiscard]] std::vector<LabelInfo> read_label_table(const std::filesystem::path& path);

/// One map with all the labels, on the first map's grid. Where labels overlap, the later map's shows. Throws
/// `InvalidArgument` unless there is a map, and all are on one grid.
[[nodiscard]] Stack flattened(const LabelMaps& maps);

/// The series that serves as labels if none is chosen: the first label image of an OME-Zarr store, and else 0.
[[nodiscard]] int default_label_series(const Catalog& catalog);

}  // namespace lamina
