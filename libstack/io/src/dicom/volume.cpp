#include "dicom/volume.hpp"

#include <algorithm>
#include <utility>

#include "input_file.hpp"
#include "lamina/detail/workers.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

using Slices = std::vector<DicomFile>;

// The middle slice speaks for the series: windows may vary, and the outer slices' are often for empty air.
const DicomImage& typical(const Slices& slices) { return slices[slices.size() / 2].image; }

Extent extent_of(const Slices& slices) {
  const Size size = typical(slices).layout.size;
  return {size.width, size.height, static_cast<int>(slices.size())};
}

Geometry geometry_of(const Slices& slices) {
  const DicomImage& image = typical(slices);
  Geometry geometry{.spacing_mm = image.spacing_mm, .x_axis = image.x_axis, .y_axis = image.y_axis};
  if (geometry.spacing_mm.z == 0) geometry.spacing_mm.z = 1;
  for (const DicomFile& slice : slices) geometry.slice_positions_mm.push_back(slice.image.position_mm);
  return geometry;
}

Stack allocate(const Slices& slices) {
  const DicomImage& image = typical(slices);
  Stack stack =
      Stack::allocate(voxel_type_for(image.layout.type), extent_of(slices), geometry_of(slices), image.metadata);
  Edit edit = stack.edit();
  for (int z = 0; z < std::ssize(slices); ++z) edit.set_rescale(z, slices[z].image.rescale);
  return stack;
}

struct Outcome {
  bool exact = true;
  std::string failure;
};

Outcome decode(const DicomFile& slice, std::span<std::byte> voxels) {
  try {
    const InputFile file(slice.path);
    const std::string bytes = file.head(file.size());
    const DicomResult result = read_dicom({bytes, bytes.size()}, voxels);
    if (result.image != slice.image) throw FileError("has changed since it was opened; open it again");
    return {.exact = result.exact};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

std::vector<Outcome> decode_all(const Slices& slices, Stack& stack, int threads) {
  Edit edit = stack.edit();
  std::vector<std::span<std::byte>> buffers(slices.size());
  for (int z = 0; z < std::ssize(slices); ++z) buffers[z] = edit.bytes(z);
  std::vector<Outcome> outcomes(slices.size());
  parallel_for(
      slices.size(), [&](std::size_t z) { outcomes[z] = decode(slices[z], buffers[z]); }, threads);
  return outcomes;
}

// A blank slice would pass for anatomy, so the stack is made anew without the ones that failed.
Stack without_failures(const Slices& slices, const std::vector<Outcome>& outcomes, Stack& decoded) {
  Slices kept;
  std::vector<int> kept_z;
  for (int z = 0; z < std::ssize(slices); ++z) {
    if (!outcomes[z].failure.empty()) continue;
    kept.push_back(slices[z]);
    kept_z.push_back(z);
  }
  if (kept.empty()) throw FileError(outcomes.front().failure);
  Stack stack = allocate(kept);
  Edit from = decoded.edit();
  Edit to = stack.edit();
  for (int z = 0; z < std::ssize(kept); ++z) {
    const std::span<const std::byte> voxels = from.bytes(kept_z[z]);
    std::copy(voxels.begin(), voxels.end(), to.bytes(z).begin());
  }
  return stack;
}

LoadResult load_slices(const Slices& slices, int threads) {
  LoadResult result{allocate(slices)};
  const std::vector<Outcome> outcomes = decode_all(slices, result.stack, threads);
  for (std::size_t z = 0; z < slices.size(); ++z) {
    if (!outcomes[z].failure.empty()) result.warnings.push_back(sentence(slices[z].path, outcomes[z].failure));
  }
  if (!result.warnings.empty()) result.stack = without_failures(slices, outcomes, result.stack);
  if (!std::all_of(outcomes.begin(), outcomes.end(), [](const Outcome& outcome) { return outcome.exact; })) {
    result.warnings.push_back(precision_warning(typical(slices).layout.type));
  }
  return result;
}

Placement placement_of(const Slices& slices) {
  try {
    return {geometry_of(slices), extent_of(slices)};
  } catch (const InvalidArgument& error) {
    throw FileError(text("is in a series with an impossible geometry: ", split(error.what(), ";").front()));
  }
}

}  // namespace

Series dicom_series(Slices slices) {
  const Placement placement = placement_of(slices);
  const DicomImage& image = typical(slices);
  Series series{.info = {.description = image.description,
                         .format = "DICOM",
                         .modality = image.metadata.modality,
                         .voxel_type = voxel_type_for(image.layout.type),
                         .extent = placement.extent(),
                         .spacing_mm = placement.spacing_mm(),
                         .file_count = static_cast<int>(slices.size()),
                         .warnings = placement_warnings(placement)}};
  if (slices.size() == 1 && image.spacing_mm.z == 0) {
    series.info.warnings.emplace_back("the only slice does not state its thickness; 1 mm stands in for it");
  }
  for (const DicomFile& slice : slices) series.files.push_back(slice.path);
  series.load = [slices = std::move(slices)](int /*frame*/, int threads) { return load_slices(slices, threads); };
  return series;
}

}  // namespace lamina::detail
