#include "pictures/tiff_notes.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "input_limits.hpp"
#include "pictures/tiff_handle.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

std::string_view value_between(std::string_view all, const std::string& before, std::string_view ends) {
  const std::size_t at = all.find(before);
  if (at == std::string_view::npos) return "";
  all.remove_prefix(at + before.size());
  return trimmed(all.substr(0, all.find_first_of(ends)));
}

double number_of(std::string_view value, std::string_view key, double otherwise) {
  if (value.empty()) return otherwise;
  const auto number = parse_numbers(value, "");
  if (!number)
    throw FileError(
        text("has ", excerpt(value), " as its \"", key, "\"; write a number there, with a point for decimals"));
  return number->front();
}

template <class Find>
std::int64_t count_of(const Find& find, const char* key, double otherwise) {
  return std::llround(std::clamp(number_of(find(key), key, otherwise), otherwise, 2.0 * max_frames));
}

// 0 for a unit that is no length.
double length_in_mm(std::string_view unit) {
  if (unit.empty() || unit.starts_with("pixel")) return 0;
  // ImageJ escapes the micro sign, and XML may.
  return unit == "\\u00B5m" || unit == "\\u00b5m" || unit == "&#181;m" || unit == "&#xB5;m" ? 1e-3 : unit_in_mm(unit);
}

void read_imagej(std::string_view description, const Vec3& per_unit, TiffNotes& notes) {
  const auto find = [&](const char* key) { return value_between(description, text("\n", key, "="), "\n"); };
  notes.images = count_of(find, "images", 0);
  notes.slices = count_of(find, "slices", 0);
  notes.channels = count_of(find, "channels", 1);
  notes.times = count_of(find, "frames", 1);
  const auto unit_mm = [&](const char* key) { return length_in_mm(find(find(key).empty() ? "unit" : key)); };
  // ImageJ leaves out a distance of 1.
  notes.spacing_mm = {unit_mm("unit") / per_unit.x, unit_mm("yunit") / per_unit.y,
                      unit_mm("zunit") * std::abs(number_of(find("spacing"), "spacing", notes.images > 1 ? 1 : 0))};
  // Function 0 is a straight line, which is also how ImageJ stores signed pixels.
  const Rescale line{number_of(find("c1"), "c1", 1), number_of(find("c0"), "c0", 0)};
  if (find("cf") == "0" && line.slope != 0) notes.rescale = line;
  notes.has_calibration_curve = !find("cf").empty() && find("cf") != "0";
}

void read_ome(std::string_view description, int samples_per_pixel, TiffNotes& notes) {
  std::string pixels = text(
      " ",
      value_between(description, description.find("<Pixels") != std::string_view::npos ? "<Pixels" : ":Pixels", ">"));
  std::replace_if(
      pixels.begin(), pixels.end(), [](char c) { return c == '\n' || c == '\t'; }, ' ');
  const auto find = [&](const std::string& key) { return value_between(pixels, " " + key + "=\"", "\""); };
  notes.slices = count_of(find, "SizeZ", 0);
  notes.channels = std::max<std::int64_t>(1, count_of(find, "SizeC", 1) / samples_per_pixel);
  notes.times = count_of(find, "SizeT", 1);
  if (const std::string_view order = find("DimensionOrder");
      order.size() == 5 && std::is_permutation(order.begin() + 2, order.end(), "CZT")) {
    std::copy_n(order.begin() + 2, 3, notes.order.begin());
  }
  const auto size_mm = [&](const std::string& key) {
    return std::abs(number_of(find(key), key, 0)) *
           (find(key + "Unit").empty() ? 1e-3 : length_in_mm(find(key + "Unit")));
  };
  notes.spacing_mm = {size_mm("PhysicalSizeX"), size_mm("PhysicalSizeY"), size_mm("PhysicalSizeZ")};

  const std::size_t end = std::min(description.find("Pixels>"), description.size());
  notes.is_first_of_several = notes.slices > 0 && description.find("Pixels ", end) != std::string_view::npos;
  const double pages = 1.0 * static_cast<double>(notes.slices) * static_cast<double>(notes.channels * notes.times);
  for (std::size_t at = description.find("IFD=\""); at < end; at = description.find("IFD=\"", at + 1)) {
    if (number_of(value_between(description.substr(at), "\"", "\""), "IFD", 0) >= pages)
      notes.is_first_of_several = false;
  }
}

// Python's tifffile writes the array's shape, and perhaps a letter for each axis, as JSON.
void read_shaped(std::string_view description, double page_samples, TiffNotes& notes) {
  const auto fields = nlohmann::json::parse(description, nullptr, false);
  if (page_samples < 1 || !fields.contains("shape") || !fields["shape"].is_array()) return;
  const std::string letters = fields.contains("axes") && fields["axes"].is_string() ? fields["axes"] : "";
  // Of the axes that run across pages, the fastest first.
  std::string order;
  std::vector<std::int64_t> sizes;
  double samples = 1;
  for (std::size_t axis = fields["shape"].size(); axis-- > 0;) {
    if (!fields["shape"][axis].is_number_unsigned()) return;
    const double size = std::min(fields["shape"][axis].get<double>(), 2.0 * max_frames);
    if (samples >= page_samples && size > 1) {
      const bool is_known = axis < letters.size() && std::string_view("ZCT").find(letters[axis]) != std::string::npos;
      order += is_known && order.find(letters[axis]) == std::string::npos ? letters[axis] : '?';
      sizes.push_back(std::llround(size));
    }
    samples *= size;
  }
  if (sizes.size() > 3) throw_unsupported("has ", sizes.size() + 2, " dimensions");
  if (fields.contains("truncated")) notes.images = std::llround(std::min(samples / page_samples, 2.0 * max_frames));
  order.resize(3, '?');
  for (const char letter : {'Z', 'T', 'C'}) {
    if (order.find(letter) == std::string::npos) order[order.find('?')] = letter;
  }
  std::ranges::copy(order, notes.order.begin());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    (order[i] == 'Z' ? notes.slices : order[i] == 'C' ? notes.channels : notes.times) = sizes[i];
  // A stack may be written a few slices at a time.
  if (order.front() == 'Z' && sizes.size() == 1) notes.slices = 0;
}

}  // namespace

TiffNotes::TiffNotes(const TiffHandle& tiff) {
  const std::string_view description = tiff.description();
  const Vec3 per_unit{tiff.field<float>(TIFFTAG_XRESOLUTION), tiff.field<float>(TIFFTAG_YRESOLUTION), 0};
  const int unit = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  // Programs write these for a screen or a printer, whatever the picture shows.
  constexpr std::array usual_dpi{1, 72, 96, 100, 150, 200, 300, 600};
  const bool is_for_show = std::any_of(usual_dpi.begin(), usual_dpi.end(), [&](int dpi) {
    return std::abs(per_unit.x * (unit == RESUNIT_INCH ? 1 : 2.54) - dpi) < 0.02;
  });
  if (description.starts_with("ImageJ=")) {
    read_imagej(description, per_unit, *this);
  } else if (description.find("<OME") != std::string_view::npos || description.find(":OME") != std::string_view::npos) {
    read_ome(description, std::max<int>(1, tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)), *this);
  } else if (unit != RESUNIT_NONE && !is_for_show) {
    const double unit_mm = unit == RESUNIT_INCH ? 25.4 : 10;
    spacing_mm = {unit_mm / per_unit.x, unit_mm / per_unit.y, 0};
  }
  if (description.starts_with("{")) {
    read_shaped(description,
                1.0 * tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) * tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH) *
                    tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
                *this);
  }
  if (!std::isnormal(spacing_mm.x) || !std::isnormal(spacing_mm.y)) spacing_mm = {};
}

PictureShape TiffNotes::complete(PictureShape shape) const {
  shape.spacing_mm = spacing_mm;
  if (shape.type != SampleType::rgb8) shape.rescale = rescale;
  if (has_calibration_curve) shape.warning = "ImageJ's calibration curve is not applied; the values are as stored";
  return shape;
}

std::int64_t TiffNotes::page_of(std::int64_t z, std::int64_t frame) const {
  std::int64_t page = 0;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    page = *axis == 'Z'   ? page * slices + z
           : *axis == 'C' ? page * channels + frame % channels
                          : page * times + frame / channels;
  }
  return page;
}

}  // namespace lamina::detail
