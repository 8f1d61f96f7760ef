#pragma once

#include <string>
#include <vector>

#include "files/source.hpp"
#include "lamina/metadata.hpp"
#include "lamina/vec3.hpp"

namespace lamina::detail {

/// A closed polygon in one plane, in LPS millimetres.
using Contour = std::vector<Vec3>;

/// One region of interest of an RT structure set.
struct Structure {
  LabelInfo info;
  std::string frame_of_reference;
  std::vector<Contour> contours;
};

struct StructureSet {
  std::string patient_id;
  /// Each has a contour, and a label of its own.
  std::vector<Structure> structures;
  std::vector<std::string> warnings;
};

/// Reads only the start of the file. Throws `FileError` if that is unreadable.
[[nodiscard]] bool begins_as_structure_set(const FileSource& source);

/// Reads an RT structure set (DICOM PS3.3, A.19). Throws `FileError` or `Unsupported`; the caller puts the file's path
/// before the message.
[[nodiscard]] StructureSet read_structure_set(const FileSource& source);

}  // namespace lamina::detail
