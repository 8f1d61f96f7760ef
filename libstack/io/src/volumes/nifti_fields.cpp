#include "volumes/nifti_fields.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "binary_numbers.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

// Calls `visit(stored, offset, field)` for each number, where `stored` has the type that the file gives it.
template <class Visit>
void for_each_nifti_number(NiftiFields& fields, const Visit& visit) {
  const auto run = [&](auto stored, std::size_t offset, auto& numbers) {
    for (auto& number : numbers) {
      visit(stored, offset, number);
      offset += sizeof stored;
    }
  };
  if (fields.version == 1) {
    run(std::int16_t{}, 40, fields.dim);
    visit(std::int16_t{}, 68, fields.intent_code);
    visit(std::int16_t{}, 70, fields.datatype);
    visit(std::int16_t{}, 72, fields.bitpix);
    run(float{}, 76, fields.pixdim);
    visit(float{}, 108, fields.vox_offset);
    visit(float{}, 112, fields.scl_slope);
    visit(float{}, 116, fields.scl_inter);
    visit(std::uint8_t{}, 123, fields.xyzt_units);
    visit(float{}, 124, fields.cal_max);
    visit(float{}, 128, fields.cal_min);
    visit(std::int16_t{}, 252, fields.qform_code);
    visit(std::int16_t{}, 254, fields.sform_code);
    run(float{}, 256, fields.quatern);
    run(float{}, 268, fields.qoffset);
    run(float{}, 280, fields.srow);
    run(char{}, 344, fields.magic);
    return;
  }
  run(char{}, 4, fields.magic);
  visit(std::int16_t{}, 12, fields.datatype);
  visit(std::int16_t{}, 14, fields.bitpix);
  run(std::int64_t{}, 16, fields.dim);
  run(double{}, 104, fields.pixdim);
  visit(std::int64_t{}, 168, fields.vox_offset);
  visit(double{}, 176, fields.scl_slope);
  visit(double{}, 184, fields.scl_inter);
  visit(double{}, 192, fields.cal_max);
  visit(double{}, 200, fields.cal_min);
  visit(std::int32_t{}, 344, fields.qform_code);
  visit(std::int32_t{}, 348, fields.sform_code);
  run(double{}, 352, fields.quatern);
  run(double{}, 376, fields.qoffset);
  run(double{}, 400, fields.srow);
  visit(std::int32_t{}, 500, fields.xyzt_units);
  visit(std::int32_t{}, 504, fields.intent_code);
}

// Copies one number between a file and memory, in either direction.
void copy_in_byte_order(const void* from, void* to, std::size_t bytes, bool big_endian) {
  std::memcpy(to, from, bytes);
  auto* const first = static_cast<std::byte*>(to);
  if (big_endian != (std::endian::native == std::endian::big)) std::reverse(first, first + bytes);
}

// A header begins with its own size, which tells its version and byte order.
std::optional<NiftiFields> nifti_variant_of(std::string_view bytes) {
  for (const int version : {1, 2}) {
    for (const bool big_endian : {false, true}) {
      if (bytes.size() >= 4 && read_uint(bytes.substr(0, 4), big_endian) == nifti::header_bytes[version])
        return NiftiFields{.version = version, .big_endian = big_endian};
    }
  }
  return std::nullopt;
}

// It also turns LPS into RAS.
Vec3 ras_to_lps(const Vec3& v) { return {-v.x, -v.y, v.z}; }

// The last three numbers of the unit quaternion that turns the coordinate axes into `x`, `y` and `z`.
std::array<double, 3> quaternion_of(const Vec3& x, const Vec3& y, const Vec3& z) {
  // Each row is the quaternion times four times one of its own numbers. The longest has the least rounding error.
  const std::array<std::array<double, 4>, 4> rows{{{1 + x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x},
                                                   {y.z - z.y, 1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z},
                                                   {z.x - x.z, x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y},
                                                   {x.y - y.x, z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z}}};
  std::size_t longest = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    if (rows[row][row] > rows[longest][longest]) longest = row;
  }
  const auto [a, b, c, d] = rows[longest];
  // The first number is not stored, and is taken to be positive.
  const double scale = (a < 0 ? -1 : 1) / std::sqrt(a * a + b * b + c * c + d * d);
  return {b * scale, c * scale, d * scale};
}

}  // namespace

NiftiAffine NiftiFields::sform() const {
  NiftiAffine affine;
  for (std::size_t i = 0; i < affine.size(); ++i) affine[i] = ras_to_lps({srow[i], srow[4 + i], srow[8 + i]});
  return affine;
}

NiftiAffine NiftiFields::qform() const {
  NiftiAffine affine{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  if (qform_code > 0) {
    Vec3 axis{quatern[0], quatern[1], quatern[2]};
    const double rest = 1 - dot(axis, axis);
    // Rounding to float leaves half a turn a little over or under the unit's length.
    const double a = rest < 1e-7 ? 0 : std::sqrt(rest);
    if (a == 0) axis = normalized(axis);
    for (Vec3& step : affine) step = step + cross(axis, cross(axis, step) + step * a) * 2;
    if (pixdim[0] < 0) affine[2] = affine[2] * -1;
    affine[3] = {qoffset[0], qoffset[1], qoffset[2]};
  }
  for (std::size_t i = 0; i < 3; ++i) {
    const double size = pixdim[i + 1];
    if (std::isfinite(size) && (size > 0 || (size < 0 && qform_code <= 0))) affine[i] = affine[i] * size;
  }
  std::transform(affine.begin(), affine.end(), affine.begin(), ras_to_lps);
  return affine;
}

void NiftiFields::set_forms(const NiftiAffine& affine) {
  NiftiAffine ras;
  std::transform(affine.begin(), affine.end(), ras.begin(), ras_to_lps);
  for (std::size_t i = 0; i < ras.size(); ++i) {
    srow[i] = ras[i].x;
    srow[4 + i] = ras[i].y;
    srow[8 + i] = ras[i].z;
  }
  pixdim = {is_right_handed(ras) ? 1.0 : -1.0, length(ras[0]), length(ras[1]), length(ras[2]), 1, 1, 1, 1};
  quatern = quaternion_of(normalized(ras[0]), normalized(ras[1]), normalized(ras[2]) * pixdim[0]);
  qoffset = {ras[3].x, ras[3].y, ras[3].z};
  qform_code = sform_code = nifti::scanner_coordinates;
}

bool begins_as_nifti(std::string_view bytes) { return nifti_variant_of(bytes).has_value(); }

NiftiFields parse_nifti_fields(std::string_view bytes) {
  NiftiFields fields = nifti_variant_of(bytes).value_or(NiftiFields{});
  if (bytes.size() < nifti::header_bytes[fields.version]) throw_short_header(bytes.size());
  for_each_nifti_number(fields, [&]<class Field>(auto stored, std::size_t offset, Field& field) {
    copy_in_byte_order(&bytes[offset], &stored, sizeof stored, fields.big_endian);
    field = static_cast<Field>(stored);
  });
  const auto drop_nonfinite = [](double& number) { number = std::isfinite(number) ? number : 0; };
  for (double* number : {&fields.scl_slope, &fields.scl_inter, &fields.cal_min, &fields.cal_max})
    drop_nonfinite(*number);
  std::for_each(fields.quatern.begin(), fields.quatern.end(), drop_nonfinite);
  std::for_each(fields.qoffset.begin(), fields.qoffset.end(), drop_nonfinite);
  return fields;
}

std::string to_bytes(NiftiFields fields) {
  std::string bytes(nifti::header_bytes[fields.version], '\0');
  const auto put = [&]<class Stored>(Stored stored, std::size_t offset, auto field) {
    stored = static_cast<Stored>(field);
    copy_in_byte_order(&stored, &bytes[offset], sizeof stored, fields.big_endian);
  };
  put(std::int32_t{}, 0, bytes.size());
  for_each_nifti_number(fields, put);
  return bytes;
}

}  // namespace lamina::detail
