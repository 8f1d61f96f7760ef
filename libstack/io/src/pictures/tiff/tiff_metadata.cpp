#include "pictures/tiff/tiff_metadata.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "channels.hpp"
#include "input_limits.hpp"
#include "length_units.hpp"
#include "pictures/tiff/description_values.hpp"
#include "pictures/tiff/imagej_channels.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// `own_range` is from the description, and serves a lone channel. Ranges are of the stored numbers.
void read_imagej_look(const TiffHandle& tiff, const std::optional<Window>& own_range, TiffMetadata& metadata) {
  constexpr std::uint32_t counts_tag = 50838;
  constexpr std::uint32_t blocks_tag = 50839;
  std::vector<ChannelInfo>& channels = metadata.channels;
  channels = read_imagej_channels(tiff.private_field(counts_tag, TIFF_LONG), tiff.private_field(blocks_tag, TIFF_BYTE),
                                  std::min<std::int64_t>(metadata.axes.channels, max_channels));
  if (channels.size() == 1) {
    const std::vector<Rgb8> palette = tiff.palette();
    channels.front() = {.color = palette.empty() ? channels.front().color : palette.back(),
                        .window = own_range ? own_range : channels.front().window};
  }
  for (ChannelInfo& channel : channels) {
    if (!channel.window) continue;
    const auto end = [&](double side) {
      return metadata.rescale.apply(channel.window->level + side * channel.window->width);
    };
    channel.window = window_between(end(-0.5), end(0.5));
  }
}

void read_imagej(const TiffHandle& tiff, std::string_view description, const Vec3& per_unit, TiffMetadata& metadata) {
  std::map<std::string, std::string_view> fields;
  for (const std::string_view line : split(description, "\r\n")) {
    if (const std::size_t at = line.find('='); at != std::string_view::npos)
      fields.emplace(lower_case(trimmed(line.substr(0, at))), trimmed(line.substr(at + 1)));
  }
  const auto count = [&](const char* key, int least) { return described_count(fields[key], key, least); };
  const auto number = [&](const char* key, double otherwise) { return described_number(fields[key], key, otherwise); };
  metadata.hints.palette_is_tint = true;
  metadata.images = count("images", 0);
  metadata.axes = {count("slices", 0), count("channels", 1), count("frames", 1)};
  metadata.axes.set_order(fields["order"]);
  const auto unit_mm = [&](const char* key) {
    return microscopy_unit_in_mm(fields[fields[key].empty() ? "unit" : key], metadata.warnings);
  };
  // ImageJ leaves out a distance of 1.
  metadata.spacing_mm = {unit_mm("unit") / per_unit.x, unit_mm("yunit") / per_unit.y,
                         unit_mm("zunit") * std::abs(number("spacing", metadata.images > 1 ? 1 : 0))};
  // Function 0 is a straight line, which is also how ImageJ stores signed pixels.
  const Rescale line{number("c1", 1), number("c0", 0)};
  if (fields["cf"] == "0" && line.slope != 0) metadata.rescale = line;
  if (!fields["cf"].empty() && fields["cf"] != "0")
    metadata.warnings.emplace_back("ImageJ's calibration curve is not applied; the values are as stored");
  const auto range = parse_numbers(text(fields["min"], " ", fields["max"]), " ");
  read_imagej_look(tiff, range && range->size() == 2 ? window_between(range->front(), range->back()) : std::nullopt,
                   metadata);
}

// Takes the axes that run across pages, the fastest first, with "?" for each letter that is unknown.
void set_page_axes(std::string order, const std::vector<std::int64_t>& sizes, TiffMetadata& metadata) {
  if (sizes.size() > 3) throw_unsupported("has ", sizes.size() + 2, " dimensions");
  if (sizes.size() > 1 && order.find('?') != std::string::npos)
    metadata.warnings.emplace_back("the file does not name its axes; the last before the rows is taken for the slices");
  order.resize(3, '?');
  for (const char letter : std::string_view(metadata.sample_axis == 'Z' ? "TCZ" : "ZTC")) {
    if (order.find(letter) == std::string::npos) order[order.find('?')] = letter;
  }
  PlaneAxes& axes = metadata.axes;
  axes.set_order(order);
  for (std::size_t i = 0; i < sizes.size(); ++i)
    (order[i] == 'Z' ? axes.slices : order[i] == 'C' ? axes.channels : axes.times) = sizes[i];
  // A stack may be written a few slices at a time.
  if (order.front() == 'Z' && sizes.size() == 1) axes.slices = 0;
}

// Python's tifffile writes the array's shape, and perhaps a letter for each axis, as JSON.
void read_tifffile_json(const TiffHandle& tiff, TiffMetadata& metadata) {
  const double page_samples = 1.0 * tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) *
                              tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH) * tiff.samples_per_pixel();
  const auto fields = nlohmann::json::parse(tiff.description(), nullptr, false);
  if (page_samples < 1 || !fields.contains("shape") || !fields["shape"].is_array()) return;
  const std::string letters = fields.contains("axes") && fields["axes"].is_string() ? fields["axes"] : "";
  std::string order;
  std::vector<std::int64_t> sizes;
  // Of the slowest axis within a page.
  char plane_letter = '?';
  double samples = 1;
  for (std::size_t axis = fields["shape"].size(); axis-- > 0;) {
    if (!fields["shape"][axis].is_number_unsigned()) return;
    const double size = std::min(fields["shape"][axis].get<double>(), 2.0 * max_frames);
    const char letter = axis < letters.size() ? letters[axis] : '?';
    if (samples < page_samples) {
      plane_letter = letter;
    } else if (size > 1) {
      const bool is_known = std::string_view("ZCT").find(letter) != std::string::npos;
      order += is_known && order.find(letter) == std::string::npos ? letter : '?';
      sizes.push_back(std::llround(size));
    }
    samples *= size;
  }
  if (fields.contains("truncated")) metadata.images = std::llround(std::min(samples / page_samples, 2.0 * max_frames));
  // tifffile stores an axis of 3 or 4 before the rows as the colour planes of one page.
  if (tiff.is_planar()) {
    metadata.hints.colors_are_planes = plane_letter == 'Z' || plane_letter == 'T';
    const bool are_channels = plane_letter == 'C' || plane_letter == 'S' || !sizes.empty();
    metadata.sample_axis = metadata.hints.colors_are_planes ? plane_letter : are_channels ? 'C' : '?';
  }
  set_page_axes(order, sizes, metadata);
}

}  // namespace

std::int64_t PlaneAxes::plane_of(std::int64_t z, std::int64_t frame) const {
  std::int64_t plane = 0;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    plane = *axis == 'Z'   ? plane * slices + z
            : *axis == 'C' ? plane * channels + frame % channels
                           : plane * times + frame / channels;
  }
  return plane;
}

void PlaneAxes::set_order(std::string_view letters) {
  const std::string lower = lower_case(letters);
  if (!std::ranges::is_permutation(lower, std::string_view("czt"))) return;
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = static_cast<char>(lower[i] - 'a' + 'A');
}

TiffMetadata::TiffMetadata(const TiffHandle& tiff) {
  const std::string_view description = trimmed(tiff.description());
  const Vec3 per_unit{tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION), 0};
  const int unit = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  // Programs write these for a screen or a printer, whatever the picture shows.
  constexpr std::array usual_dpi{1, 72, 96, 100, 150, 200, 300, 600};
  const bool is_default_dpi = std::any_of(usual_dpi.begin(), usual_dpi.end(), [&](int dpi) {
    return std::abs(per_unit.x * (unit == RESUNIT_INCH ? 1 : 2.54) - dpi) < 0.02;
  });
  // The name may follow a byte order mark.
  if (lower_case(description.substr(0, 10)).find("imagej") != std::string::npos && description.find('=') < 12) {
    read_imagej(tiff, description, per_unit, *this);
  } else {
    if (unit != RESUNIT_NONE && !is_default_dpi) {
      const double unit_mm = unit == RESUNIT_INCH ? 25.4 : 10;
      spacing_mm = {unit_mm / per_unit.x, unit_mm / per_unit.y, 0};
    }
    if (tiff.is_planar() && tiff.photometric() <= PHOTOMETRIC_MINISBLACK && tiff.is_last_page()) sample_axis = '?';
    if (description.starts_with("{")) read_tifffile_json(tiff, *this);
  }
  if (!std::isnormal(spacing_mm.x) || !std::isnormal(spacing_mm.y)) spacing_mm = {};
}

PictureShape TiffMetadata::complete(PictureShape shape) const {
  shape.spacing_mm = spacing_mm;
  shape.stated_channels = channels;
  if (shape.type != SampleType::rgb8) shape.rescale = rescale;
  shape.warnings.insert(shape.warnings.end(), warnings.begin(), warnings.end());
  if (sample_axis == '?' && shape.channels > 1) {
    shape.warnings.push_back(
        text("the ", shape.channels, " planes of a page are taken for slices, but may be channels"));
  } else if (sample_axis == '?' && shape.type == SampleType::rgb8) {
    shape.warnings.emplace_back("the planes of a page are taken for colours, but may be slices");
  }
  return shape;
}

}  // namespace lamina::detail
