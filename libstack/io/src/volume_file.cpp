#include "volume_file.hpp"

#include <algorithm>
#include <cmath>

#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t max_frames = 1'048'576;
// Keeps every count of bytes far inside 64 bits.
constexpr double max_voxels = 0x1p48;

Geometry geometry_of(const VolumeHeader& header) {
  const auto& [x, y, z] = header.steps_mm;
  return {.spacing_mm = {length(x), length(y), length(z)},
          .origin_mm = header.origin_mm,
          .x_axis = x,
          .y_axis = y,
          .z_axis = z};
}

Placement placement_of(const VolumeHeader& header) {
  try {
    return {geometry_of(header), header.extent};
  } catch (const InvalidArgument& error) {
    throw FileError(text("has an impossible geometry: ", split(error.what(), ";").front()));
  }
}

}  // namespace

void VolumeHeader::set_sizes(std::span<const std::int64_t> sizes) {
  constexpr std::array<std::int64_t, 4> limits{max_slice_side, max_slice_side, max_slice_count, max_frames};
  std::array<int, 4> kept{1, 1, 1, 1};
  double voxels = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::int64_t size = sizes[axis];
    if (size < 1) throw_damaged("gives ", size, " as the size of axis ", axis + 1);
    if (axis >= kept.size()) {
      if (size > 1) throw_unsupported("has ", axis + 1, " dimensions, as a field of vectors does");
    } else if (size > limits[axis]) {
      throw Unsupported(text("has ", size, " voxels along axis ", axis + 1, ", past the limit of ", limits[axis]));
    } else {
      kept[axis] = static_cast<int>(size);
      voxels *= kept[axis];
    }
  }
  if (voxels > max_voxels) throw Unsupported(text("has ", voxels, " voxels, past the limit of ", max_voxels));
  extent = {kept[0], kept[1], kept[2]};
  frames = kept[3];
}

void VolumeHeader::apply_unit(double unit_mm) {
  for (Vec3& step : steps_mm) step = step * unit_mm;
  origin_mm = origin_mm * unit_mm;
}

std::size_t VolumeHeader::slice_bytes() const { return sample_bytes(type) * extent.width * extent.height; }

double unit_in_mm(std::string_view unit) {
  struct Unit {
    std::string_view spellings;
    double mm;
  };
  static constexpr std::array<Unit, 5> units{{{"mm millimeter millimetre ? ???", 1},
                                              {"um \u00B5m \u03BCm micron micrometer micrometre", 1e-3},
                                              {"nm nanometer nanometre", 1e-6},
                                              {"cm centimeter centimetre", 10},
                                              {"m meter metre", 1000}}};
  const std::string name = lower_case(printable(trimmed(unit), Fallback::latin1));
  if (name.empty()) return 1;
  for (const auto& [spellings, mm] : units) {
    for (const std::string_view spelling : split(spellings, " ")) {
      if (name == spelling || (spelling.size() > 3 && name == text(spelling, "s"))) return mm;
    }
  }
  throw_unsupported("measures lengths in ", excerpt(unit));
}

Series describe_volume(const VolumeHeader& header, const std::filesystem::path& header_file,
                       const std::filesystem::path& data_file) {
  const Placement placement = placement_of(header);
  Series series{.files = {header_file}};
  if (data_file != header_file) series.files.push_back(data_file);
  series.info = {.description = printable(header_file.filename().string()),
                 .format = header.format,
                 .modality = header.metadata.modality,
                 .voxel_type = voxel_type_for(header.type),
                 .extent = header.extent,
                 .frames = header.frames,
                 .spacing_mm = placement.spacing_mm(),
                 .file_count = static_cast<int>(series.files.size()),
                 .warnings = placement_warnings(placement)};
  series.info.warnings.insert(series.info.warnings.end(), header.warnings.begin(), header.warnings.end());
  return series;
}

LoadResult fill_stack(const VolumeHeader& header, const std::function<void(std::span<std::byte>)>& next_slice) {
  LoadResult result{Stack::allocate(voxel_type_for(header.type), header.extent, geometry_of(header), header.metadata)};
  std::vector<std::byte> wide_samples(header.type > SampleType::rgb8 ? header.slice_bytes() : 0);
  bool exact = true;
  Edit edit = result.stack.edit();
  edit.set_rescale(header.rescale);
  for (int z = 0; z < header.extent.depth; ++z) {
    if (wide_samples.empty()) {
      next_slice(edit.bytes(z));
    } else {
      next_slice(wide_samples);
      exact = convert_samples(header.type, wide_samples, edit.bytes(z)) && exact;
    }
  }
  if (!exact) result.warnings.push_back(precision_warning(header.type));
  return result;
}

}  // namespace lamina::detail
