#pragma once

#include <cstddef>
#include <vector>

#include "voxel_block.hpp"

namespace lamina::detail {

/// The numbers of a block that holds them as text, times `scale` and rounded if that is not 1, as the header's type.
/// Throws `FileError` unless they fit it and are as many as the header says; with `may_go_on`, other text may follow.
[[nodiscard]] std::vector<std::byte> read_text_voxels(const VoxelBlock& block, const VolumeHeader& header,
                                                      bool may_go_on = false, double scale = 1);

}  // namespace lamina::detail
