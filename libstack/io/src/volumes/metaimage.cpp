// Reads MetaImage headers (.mha, .mhd).
#include <algorithm>
#include <initializer_list>
#include <map>

#include "formats.hpp"
#include "length_units.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "volumes/data_files.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t max_metaimage_dimensions = 4;

std::optional<bool> flag(const TextHeader& fields, const char* key) {
  if (!fields.find(key)) return std::nullopt;
  const std::string value = lower_case(fields.get(key));
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  throw FileError(text("has ", quoted_text(value), " as its \"", key, "\"; write True or False there"));
}

std::vector<std::int64_t> positive_integers(const TextHeader& fields, const char* key, std::size_t count,
                                            std::int64_t most) {
  std::vector<std::int64_t> numbers = fields.integers(key, count);
  for (const std::int64_t number : numbers) {
    if (number < 1 || number > most)
      throw Unsupported(text("has ", number, " in its \"", key, "\", outside 1 to ", most));
  }
  return numbers;
}

// The first of a field's `spellings` that the header has. Empty if it has none.
std::vector<double> optional_numbers(const TextHeader& fields, std::initializer_list<const char*> spellings,
                                     std::size_t count) {
  for (const char* key : spellings) {
    if (fields.find(key)) return fields.numbers(key, count);
  }
  return {};
}

SampleType element_type(const TextHeader& fields) {
  using enum SampleType;
  // MET_LONG has 32 bits on every system.
  static const std::map<std::string_view, SampleType> types{
      {"met_uchar", uint8},       {"met_char", int8},       {"met_ushort", uint16}, {"met_short", int16},
      {"met_uint", uint32},       {"met_int", int32},       {"met_ulong", uint32},  {"met_long", int32},
      {"met_ulong_long", uint64}, {"met_long_long", int64}, {"met_float", float32}, {"met_double", float64}};
  std::string name = lower_case(fields.get("ElementType"));
  std::ranges::replace(name, ' ', '_');
  // Some writers name the type of a pixel with several channels as an array.
  const auto type = types.find(name.substr(0, name.find("_array")));
  if (type == types.end()) throw_unsupported("has an ElementType that is no plain number such as MET_SHORT");
  return type->second;
}

// Three channels of bytes are colour, and any others are channels.
void read_shape(const TextHeader& fields, std::vector<std::int64_t> sizes, VolumeHeader& header) {
  const char* const key = "ElementNumberOfChannels";
  std::int64_t channels = fields.find(key) ? positive_integers(fields, key, 1, max_slice_side).front() : 1;
  header.type = element_type(fields);
  if (channels == 3 && header.type == SampleType::uint8) {
    header.type = SampleType::rgb8;
    channels = 1;
  }
  sizes.resize(max_metaimage_dimensions, 1);
  if (channels > 1 && sizes.back() > 1) header.warnings.push_back(frame_order_warning(channels, sizes.back()));
  sizes.back() *= channels;
  header.set_sizes(sizes);
  header.set_channels(channels, true);
  header.interleaving = {static_cast<std::uint64_t>(channels), sample_bytes(header.type)};
}

// Each row of the matrix is the direction of one axis.
void read_metaimage_geometry(const TextHeader& fields, std::size_t axes, VolumeHeader& header) {
  const std::vector<double> spacing = optional_numbers(fields, {"ElementSpacing", "ElementSize"}, axes);
  const std::vector<double> matrix =
      optional_numbers(fields, {"TransformMatrix", "Rotation", "Orientation"}, axes * axes);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    std::array<double, max_metaimage_dimensions> direction{};
    direction.at(axis) = 1;
    if (!matrix.empty()) std::copy_n(&matrix[axis * axes], axes, direction.begin());
    const Vec3 in_space{direction[0], direction[1], direction[2]};
    if (axis < 3 ? direction[3] != 0 : in_space != Vec3{}) throw_unsupported("mixes time with the axes of space");
    if (axis < 3) header.steps_mm[axis] = in_space * (spacing.empty() ? 1 : spacing[axis]);
  }
  std::vector<double> origin = optional_numbers(fields, {"Offset", "Origin", "Position"}, axes);
  origin.resize(3);
  header.origin_mm = {origin[0], origin[1], origin[2]};
  header.apply_unit(unit_in_mm(fields.find("DistanceUnits").value_or("")));
  if (spacing.empty()) header.warnings.emplace_back(no_spacing_warning);
  if (matrix.empty()) header.warnings.emplace_back(no_orientation_warning);
}

void read_intensities(const TextHeader& fields, VolumeHeader& header) {
  const auto number = [&](const char* key, double otherwise) {
    return fields.find(key) ? fields.numbers(key, 1).front() : otherwise;
  };
  header.rescale = {number("ElementToIntensityFunctionSlope", 1), number("ElementToIntensityFunctionOffset", 0)};
  const std::string modality = lower_case(fields.find("Modality").value_or(""));
  if (modality == "met_mod_ct") header.metadata.modality = "CT";
  if (modality == "met_mod_mr") header.metadata.modality = "MR";
}

// `offset` is where the voxels begin unless the header says otherwise.
VoxelBlock metaimage_block(const TextHeader& fields, std::uint64_t offset) {
  if (!flag(fields, "BinaryData").value_or(true)) throw_unsupported("holds its voxels as text (BinaryData = False)");
  const std::int64_t header_size = fields.find("HeaderSize") ? fields.integers("HeaderSize", 1).front() : 0;
  VoxelBlock block{
      .file = fields.source(),
      .offset = header_size > 0 ? static_cast<std::uint64_t>(header_size) : offset,
      .compressed = flag(fields, "CompressedData").value_or(false),
      .big_endian =
          flag(fields, "BinaryDataByteOrderMSB").value_or(flag(fields, "ElementByteOrderMSB").value_or(false))};
  if (header_size < 0) {
    if (block.compressed) throw_unsupported("has compressed voxels and a negative HeaderSize");
    block.bytes_after = 0;
  }
  return block;
}

}  // namespace

// The format has no signature, and its fields may come in any order.
bool is_metaimage(std::string_view head) {
  head = without_byte_order_mark(head);
  const std::string lines = lower_case(head.substr(0, head.find('\0')));
  const std::vector<std::string_view> listed = split(lines, "\n");
  return std::any_of(listed.begin(), listed.end(), [](std::string_view line) {
    const std::string_view key = trimmed(line.substr(0, line.find_first_of("=:")));
    return key.size() < line.size() && (key == "ndims" || key == "objecttype");
  });
}

Series open_metaimage(const FileSource& source) {
  const TextHeader fields(source, TextHeader::Dialect::metaimage);
  if (const std::string kind = fields.find("ObjectType").value_or("Image"); lower_case(kind) != "image") {
    throw_unsupported("holds a MetaIO object of type ", quoted_text(kind));
  }
  const auto axes = static_cast<std::size_t>(positive_integers(fields, "NDims", 1, max_metaimage_dimensions).front());
  const std::vector<std::int64_t> sizes = positive_integers(fields, "DimSize", axes, max_slice_count);
  VolumeHeader header{.format = "MetaImage"};
  read_shape(fields, sizes, header);
  read_metaimage_geometry(fields, axes, header);
  read_intensities(fields, header);
  const std::string data_files = fields.get("ElementDataFile");
  if (lower_case(data_files) == "local") return series_in_block(metaimage_block(fields, fields.end()), source, header);
  return series_in_data_files(fields, data_files, sizes, metaimage_block(fields, 0), header);
}

}  // namespace lamina::detail
