#include <algorithm>
#include <initializer_list>

#include "formats.hpp"
#include "input_file.hpp"
#include "itk.hpp"
#include "refusal.hpp"
#include "strings.hpp"
#include "text_header.hpp"
#include "voxel_block.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t max_dimensions = 4;

std::optional<bool> flag(const TextHeader& fields, const char* key) {
  if (!fields.find(key)) return std::nullopt;
  const std::string value = lower_case(fields.get(key));
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  throw FileError(text("has ", excerpt(value), " as its \"", key, "\"; write True or False there"));
}

std::string integer_line(const TextHeader& fields, const char* key, std::size_t count, std::int64_t most) {
  std::string line = text(key, " =");
  for (const std::int64_t number : fields.integers(key, count)) {
    if (number < 1 || number > most)
      throw Unsupported(text("has ", number, " in its \"", key, "\", outside 1 to ", most));
    line.append(" ").append(std::to_string(number));
  }
  return line + "\n";
}

// The first of a field's `spellings` that the header has, under the name of the first.
std::string number_line(const TextHeader& fields, std::initializer_list<const char*> spellings, std::size_t count) {
  for (const char* key : spellings) {
    if (!fields.find(key)) continue;
    std::string line = text(*spellings.begin(), " =");
    for (const double number : fields.numbers(key, count)) line.append(" ").append(exact_text(number));
    return line + "\n";
  }
  return "";
}

std::string type_line(const TextHeader& fields) {
  std::string type = fields.get("ElementType").substr(0, 32);
  for (char& letter : type) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    if (letter < 'A' || letter > 'Z') letter = '_';
  }
  // Some writers name the type of a pixel with several channels as an array.
  return text("ElementType = ", type.substr(0, type.find("_ARRAY", 1)), "\n");
}

VolumeHeader read_volume(const TextHeader& fields) {
  std::string lines = integer_line(fields, "NDims", 1, max_dimensions);
  const auto axes = static_cast<std::size_t>(fields.integers("NDims", 1).front());
  const std::string spacing = number_line(fields, {"ElementSpacing", "ElementSize"}, axes);
  const std::string matrix = number_line(fields, {"TransformMatrix", "Rotation", "Orientation"}, axes * axes);
  lines += integer_line(fields, "DimSize", axes, max_slice_count) + spacing + matrix +
           number_line(fields, {"Offset", "Origin", "Position"}, axes) +
           number_line(fields, {"ElementToIntensityFunctionSlope"}, 1) +
           number_line(fields, {"ElementToIntensityFunctionOffset"}, 1) + type_line(fields);
  if (fields.find("ElementNumberOfChannels"))
    lines += integer_line(fields, "ElementNumberOfChannels", 1, max_slice_side);
  // MetaIO multiplies the sizes, so they must be known to fit.
  VolumeHeader{}.set_sizes(fields.integers("DimSize", axes));

  VolumeHeader header = itk_metaimage_header(lines + "ElementDataFile = LOCAL\n");
  header.apply_unit(unit_in_mm(fields.find("DistanceUnits").value_or("")));
  if (spacing.empty()) header.warnings.emplace_back(no_spacing_warning);
  if (matrix.empty()) header.warnings.emplace_back(no_orientation_warning);
  const std::string modality = lower_case(fields.find("Modality").value_or(""));
  if (modality == "met_mod_ct") header.metadata.modality = "CT";
  if (modality == "met_mod_mr") header.metadata.modality = "MR";
  return header;
}

VoxelBlock find_block(const TextHeader& fields, const FileSource& source, std::uint64_t promised) {
  if (!flag(fields, "BinaryData").value_or(true)) throw_unsupported("holds its voxels as text (BinaryData = False)");
  const std::string name = fields.get("ElementDataFile");
  const bool local = lower_case(name) == "local";
  VoxelBlock block{
      .file = local ? source : fields.data_file(name),
      .offset = local ? fields.end() : 0,
      .compressed = flag(fields, "CompressedData").value_or(false),
      .big_endian =
          flag(fields, "BinaryDataByteOrderMSB").value_or(flag(fields, "ElementByteOrderMSB").value_or(false))};

  const std::int64_t header_size = fields.find("HeaderSize") ? fields.integers("HeaderSize", 1).front() : 0;
  if (header_size > 0) block.offset = static_cast<std::uint64_t>(header_size);
  if (header_size < 0) {
    // The voxels are the last bytes of the file.
    if (block.compressed) throw_unsupported("has compressed voxels and a negative HeaderSize");
    std::uint64_t size = 0;
    // Checking the block will name the cause.
    if (failure_of([&] { size = InputFile(block.file).size(); }).empty() && size > block.offset + promised)
      block.offset = size - promised;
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
    throw_unsupported("holds a MetaIO object of type ", excerpt(kind));
  }
  const VolumeHeader header = read_volume(fields);
  return series_in_block(find_block(fields, source, header.total_bytes()), source, header);
}

}  // namespace lamina::detail
