#pragma once

#include <memory>
#include <vector>

#include "dicom/file.hpp"
#include "scan.hpp"

namespace lamina::detail {

/// Sorts images into volumes. Each file ends up in a series or a refusal of `findings`.
void group_dicom(const std::vector<std::shared_ptr<const DicomFile>>& files, Findings& findings);

}  // namespace lamina::detail
