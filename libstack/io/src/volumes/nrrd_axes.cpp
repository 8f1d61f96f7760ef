#include "volumes/nrrd_axes.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

using AxisRole = NrrdAxis::Role;

constexpr std::int64_t max_nrrd_dimensions = 16;

bool is_no_number(std::string_view word) { return is_among(lower_case(word), "nan|-nan|none"); }

std::optional<double> axis_number(std::string_view word, const char* key) {
  if (word.empty() || is_no_number(word)) return std::nullopt;
  const std::optional<double> number = parse_number(word);
  if (!number) {
    throw FileError(
        text("has ", quoted_text(word), " in its \"", key, "\"; write a number there, with a point for decimals"));
  }
  return number;
}

// Empty words if the field is missing.
std::vector<std::string> word_for_each_axis(const TextHeader& fields, const char* key, std::size_t count) {
  std::vector<std::string> words = read_nrrd_words(fields, key);
  if (!words.empty() && words.size() != count) {
    throw FileError(text("has ", quoted_text(fields.get(key)), " as its \"", key, "\"; write one for each of its ",
                         count, " axes there"));
  }
  words.resize(count);
  return words;
}

// Unset for the kinds that leave it open.
std::optional<AxisRole> role_of_kind(const std::string& stated, std::int64_t size) {
  const std::string kind = lower_case(stated);
  if (kind.empty() || is_among(kind, "???|none|domain")) return std::nullopt;
  if (kind == "space") return AxisRole::space;
  if (is_among(kind, "rgb-color|rgbcolor|rgb|3-color|3color")) return AxisRole::color;
  if (is_among(kind,
               "rgba-color|rgbacolor|rgba|4-color|4color|complex|3d-symmetric-matrix|3d-sym-matrix|3d-symmetric-tensor|"
               "3d-sym-tensor|3d-masked-symmetric-matrix|3d-masked-sym-matrix|3d-masked-symmetric-tensor|"
               "3d-masked-sym-tensor"))
    throw_unsupported("has ", size, " values for each voxel that are not 8-bit RGB (", quoted_text(stated), ")");
  if (is_among(kind, "time|list|point|stub|scalar|quaternion|3-gradient") || kind.ends_with("vector") ||
      kind.ends_with("normal") || kind.ends_with("matrix") || kind.ends_with("tensor") || kind.starts_with("hsv") ||
      kind.starts_with("xyz"))
    return AxisRole::frames;
  throw FileError(
      text("has ", quoted_text(stated), " in its \"kinds\"; write domain, list or another NRRD kind there"));
}

// A space may have more coordinates than three, and the others are time.
AxisRole role_of_direction(const std::vector<double>& direction) {
  if (direction.empty()) return AxisRole::frames;
  const auto is_set = [](double coordinate) { return coordinate != 0; };
  if (std::none_of(direction.begin() + 3, direction.end(), is_set)) return AxisRole::space;
  if (std::none_of(direction.begin(), direction.begin() + 3, is_set)) return AxisRole::frames;
  throw_unsupported("mixes time with the axes of space");
}

// For a header that has more than three axes and does not say which are in space.
void guess_frame_axes(std::vector<NrrdAxis>& axes, const std::vector<bool>& is_stated,
                      std::vector<std::string>& warnings) {
  std::vector<std::size_t> candidates;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (axes[axis].role == AxisRole::space) candidates.push_back(axis);
  }
  if (candidates.size() <= 3) return;
  // The format gives an axis that is not in space a spacing of NaN. Otherwise the last axes are the likeliest.
  std::ranges::stable_sort(
      candidates, {}, [&](std::size_t axis) { return std::pair(is_stated[axis], axes[axis].spacing.has_value()); });
  candidates.resize(candidates.size() - 3);
  for (const std::size_t axis : candidates) {
    if (!axes[axis].direction.empty()) throw_unsupported("has more than 3 dimensions in space");
    axes[axis].role = AxisRole::frames;
    if (axes[axis].size == 1) continue;
    warnings.push_back(
        text("the header does not say which of its axes is not in space; axis ", axis + 1, " is taken for frames"));
  }
}

// The extent of a cell-centred axis, which is the default, reaches half a step past its outer samples.
void read_spacings(const TextHeader& fields, std::vector<NrrdAxis>& axes) {
  const std::vector<std::string> spacings = word_for_each_axis(fields, "spacings", axes.size());
  const std::vector<std::string> mins = word_for_each_axis(fields, "axis mins", axes.size());
  const std::vector<std::string> maxs = word_for_each_axis(fields, "axis maxs", axes.size());
  const std::vector<std::string> centers =
      word_for_each_axis(fields, fields.find("centers") ? "centers" : "centerings", axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    NrrdAxis& axis = axes[i];
    const std::string center = lower_case(centers[i]);
    if (!center.empty() && !is_among(center, "cell|node|???|none"))
      throw FileError(text("has ", quoted_text(centers[i]), " in its \"centers\"; write cell or node there"));
    const std::optional<double> least = axis_number(mins[i], "axis mins");
    const std::optional<double> most = axis_number(maxs[i], "axis maxs");
    const std::int64_t steps = axis.size - (center == "node" ? 1 : 0);
    axis.spacing = axis_number(spacings[i], "spacings");
    if (!axis.spacing && least && most && *most != *least && steps > 0)
      axis.spacing = (*most - *least) / static_cast<double>(steps);
    if (least && axis.spacing) axis.first_center = *least + (center == "node" ? 0 : *axis.spacing / 2);
  }
}

// A list is also how a time series is stored, but then it follows the axes of space. 3D Slicer puts its diffusion scans
// and sequences first too, and says so.
void mark_channels(const TextHeader& fields, const std::vector<std::string>& kinds, std::vector<NrrdAxis>& axes) {
  if (fields.custom_field("DWMRI_b-value") || fields.custom_field("MultiVolume.NumberOfFrames") ||
      fields.custom_field("axis 0 index type"))
    return;
  std::vector<std::string> labels = read_nrrd_words(fields, "labels");
  labels.resize(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::string kind = lower_case(kinds[i]);
    const std::string label = lower_case(labels[i]);
    axes[i].has_channels = axes[i].role == AxisRole::frames && axes[i].size > 1 && !is_among(label, "t|time|frame") &&
                           (is_among(label, "c|ch|channel|channels") || kind == "vector" || (kind == "list" && i == 0));
    if (axes[i].has_channels) return;
  }
}

// 0 if the header does not say.
std::int64_t space_dimensions(const TextHeader& fields) {
  const std::string space = lower_case(fields.find("space").value_or(""));
  if (!space.empty()) return space.ends_with("time") || is_among(space, "rast|last|lpst") ? 4 : 3;
  return fields.find("space dimension") ? fields.integers("space dimension", 1).front() : 0;
}

}  // namespace

std::vector<std::string> read_nrrd_words(const TextHeader& fields, const char* key) {
  std::istringstream stream(fields.find(key).value_or(""));
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

std::vector<std::vector<double>> read_nrrd_vectors(const TextHeader& fields, const char* key, std::size_t count) {
  const std::string value = fields.get(key);
  std::int64_t dimensions = space_dimensions(fields);
  std::vector<std::vector<double>> vectors;
  for (std::string_view rest = value; !rest.empty();) {
    const bool is_vector = rest.starts_with('(');
    const std::size_t end = std::min(rest.find_first_of(is_vector ? ")" : " \t("), rest.size());
    const std::vector<std::string_view> words = split(rest.substr(0, end), "(,");
    std::vector<double>& vector = vectors.emplace_back();
    for (const std::string_view word : words) {
      if (const std::optional<double> number = axis_number(word, key)) vector.push_back(*number);
    }
    if (dimensions == 0) dimensions = std::ssize(vector);
    const bool is_whole = is_vector && end < rest.size() && vector.size() == words.size();
    if (!vector.empty() && (!is_whole || std::ssize(vector) != dimensions)) {
      throw FileError(text("has ", quoted_text(value), " as its \"", key,
                           "\"; write vectors such as (1,0,0) there, with ", dimensions,
                           " numbers each and a point for decimals"));
    }
    if (!vector.empty() && vector.size() < 3) vector.resize(3);
    rest = trimmed(rest.substr(std::min(end + (is_vector ? 1 : 0), rest.size())));
  }
  if (vectors.size() != count)
    throw FileError(
        text("has ", quoted_text(value), " as its \"", key, "\"; write ", counted(count, "vector"), " there"));
  return vectors;
}

std::vector<NrrdAxis> read_nrrd_axes(const TextHeader& fields, std::vector<std::string>& warnings) {
  const std::int64_t dimensions = fields.integers("dimension", 1).front();
  if (dimensions < 1) throw_damaged("claims to have ", dimensions, " dimensions");
  if (dimensions > max_nrrd_dimensions) throw_unsupported("has ", dimensions, " dimensions");
  const auto count = static_cast<std::size_t>(dimensions);
  const std::vector<std::int64_t> sizes = fields.integers("sizes", count);
  const std::vector<std::string> kinds = word_for_each_axis(fields, "kinds", count);
  const std::vector<std::string> units = word_for_each_axis(fields, "units", count);
  const std::vector<std::vector<double>> directions = fields.find("space directions")
                                                          ? read_nrrd_vectors(fields, "space directions", count)
                                                          : std::vector<std::vector<double>>(count);
  const bool has_directions = std::ranges::any_of(directions, [](const auto& one) { return !one.empty(); });

  std::vector<NrrdAxis> axes;
  std::vector<bool> is_stated;
  for (std::size_t i = 0; i < count; ++i) {
    if (sizes[i] < 1) throw_damaged("gives ", sizes[i], " as the size of axis ", i + 1);
    std::optional<AxisRole> role = role_of_kind(kinds[i], sizes[i]);
    if (!role && is_among(lower_case(units[i]), "s|ms|us|sec|msec|second|seconds|min|minutes|h"))
      role = AxisRole::frames;
    // A direction counts for more than a kind, but a slice's distance may be known only as a spacing.
    if (has_directions && role != AxisRole::color && (role != AxisRole::space || !directions[i].empty()))
      role = role_of_direction(directions[i]);
    axes.push_back(
        {.size = sizes[i], .role = role.value_or(AxisRole::space), .direction = directions[i], .unit = units[i]});
    is_stated.push_back(role.has_value());
  }
  read_spacings(fields, axes);
  guess_frame_axes(axes, is_stated, warnings);
  mark_channels(fields, kinds, axes);
  return axes;
}

}  // namespace lamina::detail
