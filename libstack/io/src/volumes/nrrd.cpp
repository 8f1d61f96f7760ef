// Reads NRRD headers (.nrrd, .nhdr). The format is defined at teem.sourceforge.net/nrrd/format.html.
#include <algorithm>
#include <optional>

#include "formats.hpp"
#include "length_units.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "volumes/data_files.hpp"
#include "volumes/nrrd_axes.hpp"
#include "volumes/nrrd_segments.hpp"

namespace lamina::detail {
namespace {

SampleType nrrd_type(const TextHeader& fields) {
  using enum SampleType;
  static constexpr std::array<std::pair<std::string_view, SampleType>, 10> types{
      {{"signedchar|int8|int8_t", int8},
       {"uchar|unsignedchar|uint8|uint8_t", uint8},
       {"short|shortint|signedshort|signedshortint|int16|int16_t", int16},
       {"ushort|unsignedshort|unsignedshortint|uint16|uint16_t", uint16},
       {"int|signedint|int32|int32_t", int32},
       {"uint|unsignedint|uint32|uint32_t", uint32},
       {"longlong|longlongint|signedlonglong|signedlonglongint|int64|int64_t", int64},
       {"ulonglong|unsignedlonglong|unsignedlonglongint|uint64|uint64_t", uint64},
       {"float|float32", float32},
       {"double|float64", float64}}};
  std::string name = lower_case(fields.get("type"));
  std::erase(name, ' ');
  for (const auto& [spellings, type] : types) {
    if (is_among(name, spellings)) return type;
  }
  if (name == "block") throw_unsupported("has voxels that are not numbers");
  throw FileError(
      text("has ", quoted_text(fields.get("type")), " as its \"type\"; write one such as uint8 or short there"));
}

void read_nrrd_sizes(const std::vector<NrrdAxis>& axes, VolumeHeader& header) {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> frame_sizes;
  for (const NrrdAxis& axis : axes) {
    if (axis.role == NrrdAxis::Role::space) sizes.push_back(axis.size);
    if (axis.role == NrrdAxis::Role::frames && axis.size > 1) frame_sizes.push_back(axis.size);
    if (axis.role != NrrdAxis::Role::color) continue;
    if (axis.size != 3 || header.type != SampleType::uint8)
      throw_unsupported("has ", axis.size, " values for each voxel that are not 8-bit RGB");
    header.type = SampleType::rgb8;
  }
  if (sizes.empty()) throw_unsupported("has no axis in space");
  if (frame_sizes.size() > 2) throw_unsupported("has ", frame_sizes.size(), " dimensions besides those of space");
  frame_sizes.resize(2, 1);
  sizes.resize(3, 1);
  sizes.push_back(frame_count(frame_sizes[0], frame_sizes[1]));
  header.set_sizes(sizes);
}

// Notes where colour and frames lie among the axes of space.
void read_axis_order(std::vector<NrrdAxis> axes, VolumeHeader& header) {
  std::erase_if(axes, [](const NrrdAxis& axis) { return axis.size == 1; });
  std::vector<std::int64_t> last_sizes;
  for (; !axes.empty() && axes.back().role == NrrdAxis::Role::frames; axes.pop_back())
    last_sizes.push_back(axes.back().size);
  std::uint64_t samples = 1;
  for (const NrrdAxis& axis : axes) {
    if (axis.role == NrrdAxis::Role::color) header.color_stride = samples;
    if (axis.role != NrrdAxis::Role::frames) {
      samples *= axis.size;
    } else if (header.interleaving.count > 1) {
      throw_unsupported("has 2 dimensions besides those of space, and neither is the last");
    } else {
      const std::size_t sample_size = header.type == SampleType::rgb8 ? 1 : sample_bytes(header.type);
      header.interleaving = {static_cast<std::uint64_t>(axis.size), samples * sample_size};
    }
  }
  if (last_sizes.empty() || last_sizes.back() == header.frames) return;
  header.warnings.push_back(frame_order_warning(header.frames / last_sizes.back(), last_sizes.back()));
}

// The signs that turn a space's coordinates into LPS, or none if the space is not tied to a patient.
std::optional<Vec3> lps_signs(const TextHeader& fields) {
  std::string space = lower_case(fields.find("space").value_or(""));
  std::erase_if(space, [](char letter) { return letter == '-' || letter == ' ' || letter == '_'; });
  if (is_among(space, "lpst|last|rast")) space.pop_back();
  if (space.ends_with("time")) space.resize(space.size() - 4);
  if (is_among(space, "lps|leftposteriorsuperior")) return Vec3{1, 1, 1};
  if (is_among(space, "las|leftanteriorsuperior")) return Vec3{1, -1, 1};
  if (is_among(space, "ras|rightanteriorsuperior")) return Vec3{-1, -1, 1};
  if (space.empty() || is_among(space, "scannerxyz|3drighthanded|3dlefthanded")) return std::nullopt;
  throw_unsupported("lies in the space ", quoted_text(fields.get("space")));
}

double nrrd_unit_mm(const TextHeader& fields, const std::vector<NrrdAxis>& in_space) {
  std::vector<std::string> units = read_nrrd_words(fields, "space units");
  const char* const key = units.empty() ? "units" : "space units";
  if (units.empty()) std::ranges::transform(in_space, std::back_inserter(units), &NrrdAxis::unit);
  std::erase(units, "");
  if (units.empty()) return 1;
  const double unit_mm = unit_in_mm(units.front());
  for (std::size_t axis = 1; axis < std::min<std::size_t>(units.size(), 3); ++axis) {
    if (unit_in_mm(units[axis]) != unit_mm)
      throw_unsupported("has different units on its axes (", quoted_text(fields.get(key)), ")");
  }
  return unit_mm;
}

void read_nrrd_geometry(const TextHeader& fields, std::vector<NrrdAxis> axes, VolumeHeader& header) {
  std::erase_if(axes, [](const NrrdAxis& axis) { return axis.role != NrrdAxis::Role::space; });
  const std::optional<Vec3> patient_signs = lps_signs(fields);
  const auto in_lps = [signs = patient_signs.value_or(Vec3{1, 1, 1})](const std::vector<double>& vector) {
    return Vec3{vector[0] * signs.x, vector[1] * signs.y, vector[2] * signs.z};
  };
  const auto is_directed = [&](std::size_t axis) { return axis < axes.size() && !axes[axis].direction.empty(); };
  const bool has_plane = is_directed(0) && is_directed(1);
  std::array<Vec3, 3>& steps = header.steps_mm;
  std::vector<double> first_center;
  int stated_steps = 0;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    // A picture in a space of two dimensions keeps the z axis, even if it is mirrored.
    if (axis == 2 && has_plane && (patient_signs || steps[0].z != 0 || steps[1].z != 0))
      steps[2] = normalized(cross(steps[0], steps[1]));
    if (axis >= axes.size()) continue;
    steps[axis] = is_directed(axis) ? in_lps(axes[axis].direction) : steps[axis] * axes[axis].spacing.value_or(1);
    if (is_directed(axis) || axes[axis].spacing) ++stated_steps;
    if (const std::optional<double> center = axes[axis].first_center) first_center.push_back(*center);
  }
  if (fields.find("space origin")) {
    const std::vector<double> origin = read_nrrd_vectors(fields, "space origin", 1).front();
    if (!origin.empty()) header.origin_mm = in_lps(origin);
  } else if (first_center.size() == axes.size()) {
    first_center.resize(3);
    header.origin_mm = {first_center[0], first_center[1], first_center[2]};
  }
  header.apply_unit(nrrd_unit_mm(fields, axes));
  if (!patient_signs || !has_plane || (header.extent.depth > 1 && !is_directed(2)))
    header.warnings.emplace_back(no_orientation_warning);
  if (stated_steps < (header.extent.depth > 1 ? 3 : 2)) header.warnings.emplace_back(no_spacing_warning);
}

VoxelBlock nrrd_block(const TextHeader& fields, SampleType type) {
  const std::string encoding = lower_case(fields.get("encoding"));
  VoxelBlock block{.file = fields.source(), .compressed = is_among(encoding, "gzip|gz")};
  if (is_among(encoding, "ascii|text|txt")) block.text = TextFormat{};
  if (!block.text && !block.compressed && encoding != "raw")
    throw_unsupported("has the encoding ", quoted_text(encoding));
  if (!block.text && needs_swapping(type)) {
    const std::string endian = lower_case(fields.get("endian"));
    if (!is_among(endian, "little|big"))
      throw FileError(text("has ", quoted_text(endian), " as its \"endian\"; write little or big there"));
    block.big_endian = endian == "big";
  }

  const auto skip = [&](const char* key) { return fields.find(key) ? fields.integers(key, 1).front() : 0; };
  const std::int64_t lines = skip("line skip");
  const std::int64_t bytes = skip("byte skip");
  if (lines < 0) throw FileError(text("has ", lines, " as its \"line skip\"; write a count there"));
  if (bytes < 0 && block.text) throw_unsupported("has voxels as text and a negative byte skip");
  block.skipped_lines = static_cast<std::uint64_t>(lines);
  // -1 puts the voxels at the end of the file, and teem lets each step below that leave one byte after them.
  if (bytes < 0) block.bytes_after = static_cast<std::uint64_t>(-1 - bytes);
  if (bytes > 0) block.skipped_bytes = static_cast<std::uint64_t>(bytes);
  return block;
}

}  // namespace

bool is_nrrd(std::string_view head) { return without_byte_order_mark(head).starts_with("NRRD"); }

Series open_nrrd(const FileSource& source) {
  const TextHeader fields(source, TextHeader::Dialect::nrrd);
  VolumeHeader header{.format = "NRRD", .type = nrrd_type(fields)};
  const std::vector<NrrdAxis> axes = read_nrrd_axes(fields, header.warnings);
  read_nrrd_sizes(axes, header);
  const auto channels = std::ranges::find_if(axes, &NrrdAxis::has_channels);
  read_axis_order(axes, header);
  if (channels != axes.end() && header.type != SampleType::rgb8) {
    // Frames that are interleaved count slowest, and the others as the file has them.
    const auto is_in_space = [](const NrrdAxis& axis) { return axis.size > 1 && axis.role != NrrdAxis::Role::frames; };
    const auto has_frames = [](const NrrdAxis& axis) { return axis.size > 1 && axis.role == NrrdAxis::Role::frames; };
    const bool is_interleaved = std::any_of(channels, axes.end(), is_in_space);
    const bool is_last = std::none_of(channels + 1, axes.end(), has_frames);
    header.set_channels(channels->size, is_interleaved || (is_last && header.interleaving.count == 1));
  }
  read_nrrd_geometry(fields, axes, header);

  VoxelBlock block = nrrd_block(fields, header.type);
  const bool is_attached = !fields.find("data file");
  if (is_attached) block.offset = fields.end();
  Series series = is_attached ? series_in_block(block, source, header)
                              : series_in_data_files(fields, fields.get("data file"),
                                                     fields.integers("sizes", axes.size()), block, header);
  apply_segments(fields, series);
  return series;
}

}  // namespace lamina::detail
