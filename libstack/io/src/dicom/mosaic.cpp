#include "dicom/mosaic.hpp"

#include <algorithm>
#include <cmath>

#include "binary_numbers.hpp"
#include "dicom/parsing/tags.hpp"
#include "dicom/plane_geometry.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr Attribute image_header{0x00291010, "CSA Image Header"};
constexpr Attribute grid_slice_count{0x00651050, "number of slices in the grid"};
constexpr Attribute grid_slices{0x00651051, "sequence of the grid's slices"};

// Siemens' CSA header is a list of named entries, each with items of text that are padded to four bytes.
std::vector<double> csa_numbers(std::string_view header, std::string_view name) {
  constexpr std::size_t name_bytes = 64;
  if (!header.starts_with("SV10")) return {};
  ElementReader reader(header);
  try {
    for (std::uint32_t entries = read_uint(reader.take(16).substr(8, 4)); entries > 0; --entries) {
      const std::string_view entry = reader.take(name_bytes + 20);
      std::string values;
      for (std::uint32_t items = read_uint(entry.substr(name_bytes + 12, 4)); items > 0; --items) {
        const std::uint64_t length = read_uint(reader.take(16).substr(4, 4));
        const std::string_view value = reader.take((length + 3) / 4 * 4).substr(0, length);
        values.append(value.substr(0, value.find('\0'))).append(" ");
      }
      if (entry.substr(0, entry.find('\0')) == name) return parse_numbers(values, " ").value_or(std::vector<double>());
    }
  } catch (const FileError&) {
    throw_damaged("has a malformed ", image_header.name);
  }
  return {};
}

std::vector<double> csa_numbers(const Attributes& attributes, std::string_view name) {
  return csa_numbers(attributes.bytes(attributes.private_tag("SIEMENS CSA HEADER", image_header)), name);
}

}  // namespace

bool is_mosaic(const Attributes& attributes) {
  return attributes.string(tag::image_type).find("MOSAIC") != std::string_view::npos;
}

std::vector<DicomImage> split_mosaic(const Attributes& attributes, const DicomImage& whole) {
  const std::vector<double> counts = csa_numbers(attributes, "NumberOfImagesInMosaic");
  // The tiles may run with the image's own normal or against it, so a guess could mirror the patient.
  const std::vector<double> direction = csa_numbers(attributes, "SliceNormalVector");
  const double step_mm = std::abs(attributes.number(tag::slice_spacing).value_or(whole.spacing_mm.z));
  if (counts.empty() || direction.size() != 3 || step_mm == 0) {
    throw Unsupported(
        "is a Siemens mosaic without the private header that places its slices; export it again with private "
        "attributes");
  }
  const int count = static_cast<int>(std::clamp(counts.front(), 0.0, 1e6));
  const int across = static_cast<int>(std::ceil(std::sqrt(count)));
  const Vec3 normal = whole.normal();
  const double alignment = dot(normal, {direction[0], direction[1], direction[2]});
  if (count == 0 || whole.tile.width % across != 0 || whole.tile.height % across != 0 ||
      std::abs(std::abs(alignment) - 1) > 0.01) {
    throw_damaged("is a mosaic whose ", counted(count, "slice"), " do not fit its size or orientation");
  }

  const Size size{whole.tile.width / across, whole.tile.height / across};
  // The position is that of an image as large as the mosaic, about the first slice's centre.
  const Vec3 first = whole.position_mm + whole.x_axis * (whole.spacing_mm.x * (whole.tile.width - size.width) / 2) +
                     whole.y_axis * (whole.spacing_mm.y * (whole.tile.height - size.height) / 2);
  std::vector<DicomImage> images(count, whole);
  for (int i = 0; i < count; ++i) {
    images[i].tile = {i % across * size.width, i / across * size.height, size.width, size.height};
    images[i].position_mm = first + normal * (std::copysign(step_mm, alignment) * i);
  }
  return images;
}

bool is_united_imaging_grid(const Attributes& attributes) {
  return attributes.string(tag::image_type).find("VFRAME") != std::string_view::npos;
}

std::vector<DicomImage> split_united_imaging_grid(const Attributes& attributes, const DicomImage& whole) {
  constexpr std::string_view creator = "Image Private Header";
  const std::vector<Attributes> slices = attributes.items(attributes.private_tag(creator, grid_slices));
  if (slices.empty()) {
    throw Unsupported(
        "is a United Imaging grid without the private attributes that place its slices; export it again with private "
        "attributes");
  }
  const int count = static_cast<int>(slices.size());
  // Unlike a mosaic, a grid has no row that it does not need.
  const int across = static_cast<int>(std::ceil(std::sqrt(count)));
  const int down = (count + across - 1) / across;
  if (attributes.lenient_number(attributes.private_tag(creator, grid_slice_count)).value_or(count) != count ||
      whole.tile.width % across != 0 || whole.tile.height % down != 0) {
    throw_damaged("is a grid whose ", counted(count, "slice"), " do not fit its size or their stated number");
  }
  const Size size{whole.tile.width / across, whole.tile.height / down};
  std::vector<DicomImage> images(count, whole);
  for (int i = 0; i < count; ++i) {
    images[i].tile = {i % across * size.width, i / across * size.height, size.width, size.height};
    if (!read_position(slices[i], images[i]) ||
        !(read_orientation(slices[i], images[i]) || attributes.has(tag::orientation))) {
      throw_damaged("is a grid whose slice ", i + 1, " has no position or no orientation");
    }
  }
  return images;
}

}  // namespace lamina::detail
