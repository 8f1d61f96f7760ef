#include <algorithm>
#include <bit>
#include <optional>

#include "formats.hpp"
#include "input_file.hpp"
#include "itk.hpp"
#include "memory_file.hpp"
#include "nrrd_segments.hpp"
#include "refusal.hpp"
#include "strings.hpp"
#include "text_header.hpp"
#include "text_voxels.hpp"

namespace lamina::detail {
namespace {

// ITK overruns an array with more.
constexpr std::int64_t max_nrrd_dimensions = 8;

bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> listed = split(words, "|");
  return std::find(listed.begin(), listed.end(), word) != listed.end();
}

// NrrdIO stops at the first character that is no part of a number, and says nothing.
void check_numbers(const TextHeader& fields) {
  const std::int64_t dimensions = fields.integers("dimension", 1).front();
  if (dimensions > max_nrrd_dimensions) throw_unsupported("has ", dimensions, " dimensions");
  static_cast<void>(fields.integers("sizes", dimensions));
  for (const char* key : {"spacings", "axis mins", "space directions", "space origin"}) {
    const std::string value = lower_case(fields.find(key).value_or(""));
    const bool vectors = std::string_view(key).starts_with("space ");
    for (const std::string_view word : split(value, vectors ? " \t(,)" : " \t")) {
      if (word == "nan" || word == "none" || parse_numbers(word, "")) continue;
      throw FileError(
          text("has ", excerpt(word), " in its \"", key, "\"; write a number there, with a point for decimals"));
    }
  }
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
  throw_unsupported("lies in the space ", excerpt(fields.get("space")));
}

// The first `count`, without any coordinate in time.
std::vector<Vec3> lps_vectors(const TextHeader& fields, const char* key, std::size_t count, Vec3 signs) {
  const std::string value = lower_case(fields.get(key));
  std::vector<Vec3> vectors;
  for (const std::string_view vector : split(value, "()")) {
    if (const auto xyz = parse_numbers(vector, ","); xyz && xyz->size() >= 3 && vectors.size() < count) {
      vectors.push_back({(*xyz)[0] * signs.x, (*xyz)[1] * signs.y, (*xyz)[2] * signs.z});
    }
  }
  if (vectors.size() != count) {
    throw FileError(text("has ", excerpt(value), " as its \"", key, "\"; write ", counted(count, "vector"), " there"));
  }
  return vectors;
}

// ITK 5.2 turns LAS into LPS by negating x instead of y, so its geometry serves only where there is no patient.
void place_in_patient(const TextHeader& fields, VolumeHeader& header) {
  const std::optional<Vec3> signs = lps_signs(fields);
  if (!signs) {
    header.warnings.emplace_back(no_orientation_warning);
    return;
  }
  const bool is_flat = fields.integers("dimension", 1).front() == (header.type == SampleType::rgb8 ? 3 : 2);
  const std::vector<Vec3> steps = lps_vectors(fields, "space directions", is_flat ? 2 : 3, *signs);
  header.steps_mm = {steps[0], steps[1], is_flat ? normalized(cross(steps[0], steps[1])) : steps[2]};
  if (fields.find("space origin")) header.origin_mm = lps_vectors(fields, "space origin", 1, *signs).front();
}

void warn_of_missing_spacing(const TextHeader& fields, VolumeHeader& header) {
  const std::string directions = fields.find("space directions").value_or("");
  const std::string spacings = lower_case(fields.find("spacings").value_or(""));
  const std::vector<std::string_view> words = split(spacings, " \t");
  const auto stated = directions.empty() ? std::ssize(words) - std::count(words.begin(), words.end(), "nan")
                                         : std::count(directions.begin(), directions.end(), '(');
  if (stated < (header.extent.depth > 1 ? 3 : 2)) header.warnings.emplace_back(no_spacing_warning);
}

// ITK ignores units.
double unit_of(const TextHeader& fields) {
  const std::string value = fields.find("space units").value_or(fields.find("units").value_or(""));
  const std::vector<std::string_view> units = split(value, "\"");
  if (units.empty()) return 1;
  const double unit_mm = unit_in_mm(units.front());
  for (std::size_t axis = 1; axis < std::min<std::size_t>(units.size(), 3); ++axis) {
    if (unit_in_mm(units[axis]) != unit_mm) throw_unsupported("has different units on its axes (", excerpt(value), ")");
  }
  return unit_mm;
}

std::int64_t skip_count(const TextHeader& fields, const char* key) {
  return fields.find(key) ? fields.integers(key, 1).front() : 0;
}

// Whether the voxels lie as a stack has them: with any colour on the first axis, and any list on the last.
bool is_in_stack_order(const TextHeader& fields, const VolumeHeader& header) {
  if (header.type != SampleType::rgb8 && !header.is_interleaved) return true;
  const std::string kinds = lower_case(fields.find("kinds").value_or(""));
  const std::vector<std::string_view> axes = split(kinds, " \t");
  return !axes.empty() && !is_among(header.is_interleaved ? axes.back() : axes.front(), "domain|space|time|???|none");
}

// NrrdIO refuses a header for a stray space or a byte order mark, so ITK gets a tidy copy and never the file itself.
VolumeHeader read_header(const TextHeader& fields) {
  const MemoryFile copy;
  copy.append(fields.tidy_nrrd({"data file", "line skip", "byte skip"}));
  return itk_nrrd_header(copy.path());
}

std::vector<std::byte> read_samples(const std::string& tidy_header, const VoxelBlock& block, const VolumeHeader& header,
                                    bool as_text) {
  const MemoryFile copy;
  copy.append(tidy_header);
  if (as_text) {
    const std::vector<std::byte> parsed = read_text_voxels(block, header);
    copy.append({reinterpret_cast<const char*>(parsed.data()), parsed.size()});
  } else {
    copy.append(InputFile(block.file), block.offset);
  }
  std::vector<std::byte> samples(header.total_bytes());
  itk_nrrd_samples(copy.path(), samples);
  return samples;
}

Series series_of(const TextHeader& fields, const FileSource& source, VoxelBlock block, const VolumeHeader& header,
                 bool as_text) {
  const std::int64_t byte_skip = skip_count(fields, "byte skip");
  const std::int64_t line_skip = skip_count(fields, "line skip");
  if (!as_text && byte_skip >= 0 && line_skip == 0 && is_in_stack_order(fields, header)) {
    (block.compressed ? block.unpacked_offset : block.offset) += static_cast<std::uint64_t>(byte_skip);
    return series_in_block(block, source, header);
  }

  std::string tidy = fields.tidy_nrrd({"data file"});
  if (as_text) {
    if (byte_skip != 0 || line_skip != 0) throw_unsupported("skips part of its text");
    static_cast<void>(read_text_voxels(block, header));
    // NrrdIO takes "1,5" for 1, wraps a number that is too large for its type, and overruns a buffer with a long word.
    // So it gets the values as raw voxels.
    tidy = fields.tidy_nrrd({"data file", "encoding", "endian"});
    tidy.insert(tidy.size() - 1,
                text("encoding: raw\nendian: ", std::endian::native == std::endian::big ? "big" : "little", "\n"));
  } else {
    VolumeHeader unwarned = header;
    check_block_size(block, source, unwarned);
  }
  // ITK finds the voxels behind skipped lines, and brings a colour or a list to the first axis.
  return series_in_memory(header, source, block.file, [=] { return read_samples(tidy, block, header, as_text); });
}

}  // namespace

bool is_nrrd(std::string_view head) { return without_byte_order_mark(head).starts_with("NRRD"); }

Series open_nrrd(const FileSource& source) {
  const TextHeader fields(source, TextHeader::Dialect::nrrd);
  check_numbers(fields);
  const std::string encoding = lower_case(fields.get("encoding"));
  const bool as_text = is_among(encoding, "ascii|text|txt");
  VoxelBlock block{.file = source,
                   .offset = fields.end(),
                   .compressed = is_among(encoding, "gzip|gz"),
                   .big_endian = lower_case(fields.find("endian").value_or("")) == "big"};
  if (!as_text && !block.compressed && encoding != "raw") throw_unsupported("has the encoding ", excerpt(encoding));
  if (fields.find("data file")) {
    block.file = fields.data_file(fields.get("data file"));
    block.offset = 0;
    // Names a missing data file as such, whichever way its voxels are read.
    VolumeHeader no_voxels;
    check_block_size(block, source, no_voxels);
  }

  VolumeHeader header = read_header(fields);
  place_in_patient(fields, header);
  warn_of_missing_spacing(fields, header);
  header.apply_unit(unit_of(fields));
  Series series = series_of(fields, source, block, header, as_text);
  apply_segments(fields, series);
  return series;
}

}  // namespace lamina::detail
