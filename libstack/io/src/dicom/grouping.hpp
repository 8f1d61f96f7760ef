#pragma once

#include <vector>

#include "dicom/volume.hpp"
#include "scan.hpp"

namespace lamina::detail {

/// Sorts images into volumes. Each file ends up in one series or one refusal of `findings`.
void group_dicom(std::vector<DicomFile> files, Findings& findings);

}  // namespace lamina::detail
