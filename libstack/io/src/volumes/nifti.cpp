// Reads NIfTI-1 and NIfTI-2 headers (.nii, .nii.gz, .hdr).
#include <algorithm>
#include <cmath>

#include "files/inflater.hpp"
#include "files/input_file.hpp"
#include "formats.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "volumes/nifti_fields.hpp"
#include "volumes/nifti_labels.hpp"
#include "volumes/voxel_block.hpp"

namespace lamina::detail {
namespace {

bool is_gzip(std::string_view head) { return head.starts_with("\x1F\x8B"); }

// Up to `count` bytes from the start of the file, unpacked.
std::string header_bytes(std::string_view head, std::size_t count = nifti::header_bytes.back()) {
  if (!is_gzip(head)) return std::string(head.substr(0, count));
  Inflater inflater(Inflater::Wrapper::checked, [&](std::span<std::byte> packed) {
    const std::size_t copied = head.copy(reinterpret_cast<char*>(packed.data()), packed.size());
    head.remove_prefix(copied);
    return copied;
  });
  std::string bytes(count, '\0');
  bytes.resize(inflater.read(std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

// The extensions end at `end`, where the voxels begin.
void read_label_names(const FileSource& source, const NiftiFields& fields, std::uint64_t end, VolumeHeader& header) {
  const std::size_t begin = nifti::header_bytes[fields.version];
  if (end <= begin + 4 || end > max_text_header_bytes) return;
  // Deflate may add a little to what it cannot shrink.
  const std::string bytes = header_bytes(InputFile(source).head(2 * end), end);
  if (bytes.size() > begin)
    header.metadata.labels =
        read_nifti_labels(std::string_view(bytes).substr(begin), fields.big_endian, header.warnings);
}

SampleType sample_type(int datatype) {
  switch (datatype) {
    case nifti::uint8: return SampleType::uint8;
    case nifti::int8: return SampleType::int8;
    case nifti::uint16: return SampleType::uint16;
    case nifti::int16: return SampleType::int16;
    case nifti::uint32: return SampleType::uint32;
    case nifti::int32: return SampleType::int32;
    case nifti::uint64: return SampleType::uint64;
    case nifti::int64: return SampleType::int64;
    case nifti::float32: return SampleType::float32;
    case nifti::float64: return SampleType::float64;
    case nifti::rgb24: return SampleType::rgb8;
    case nifti::complex64: throw_unsupported("has voxels of NIfTI type ", datatype, " (COMPLEX64)");
    case nifti::complex128: throw_unsupported("has voxels of NIfTI type ", datatype, " (COMPLEX128)");
    case nifti::rgba32: throw_unsupported("has voxels of NIfTI type ", datatype, " (RGBA32)");
    default: throw_unsupported("has voxels of NIfTI type ", datatype);
  }
}

void read_geometry(const NiftiFields& fields, VolumeHeader& header) {
  const NiftiAffine affine = fields.sform_code > 0 ? fields.sform() : fields.qform();
  header.steps_mm = {affine[0], affine[1], affine[2]};
  header.origin_mm = affine[3];
  if (header.extent.depth == 1 && header.steps_mm[2] == Vec3{}) {
    header.steps_mm[2] = normalized(cross(header.steps_mm[0], header.steps_mm[1]));
  }
  if ((fields.xyzt_units & 7) == nifti::metre) header.apply_unit(1000);
  if ((fields.xyzt_units & 7) == nifti::micron) header.apply_unit(0.001);

  if (fields.sform_code <= 0 && fields.qform_code <= 0) header.warnings.emplace_back(no_orientation_warning);
  if (fields.sform_code > 0 && fields.qform_code > 0 && is_right_handed(affine) != is_right_handed(fields.qform())) {
    header.warnings.emplace_back("the sform and the qform disagree about left and right; the sform is used");
  }
  for (int axis = 1; axis <= std::min<std::int64_t>(fields.dim[0], 3) && fields.sform_code <= 0; ++axis) {
    if (const double step = fields.pixdim[axis]; !std::isnormal(step) || (step < 0 && fields.qform_code > 0)) {
      header.warnings.emplace_back(no_spacing_warning);
      break;
    }
  }
}

// The fourth axis is time, and the fifth has the values of each voxel, such as ITK's channels. Both become frames.
void read_nifti_sizes(std::vector<std::int64_t> sizes, int intent, VolumeHeader& header) {
  sizes.resize(std::max<std::size_t>(sizes.size(), 5), 1);
  const std::int64_t times = sizes[3];
  const std::int64_t values = sizes[4];
  const bool is_color =
      intent == nifti::rgb_vector_intent && header.type == SampleType::uint8 && values == 3 && times == 1;
  if (times > 0 && values > 0) {
    sizes[3] = is_color ? 1 : frame_count(values, times);
    sizes[4] = 1;
  }
  header.set_sizes(sizes);
  if (times > 1 && values > 1) header.warnings.push_back(frame_order_warning(values, times));
  // Other intents make them the parts of a tensor, a displacement or the like.
  constexpr int vector_intent = 1007;
  if (!is_color && (intent == 0 || intent == vector_intent || intent == nifti::rgb_vector_intent))
    header.set_channels(values, true);
  if (!is_color) return;
  header.color_stride = header.frame_bytes();
  header.type = SampleType::rgb8;
}

// The voxels of a header with the magic "ni1" or "ni2" are in an .img file beside it.
VoxelBlock block_beside(const FileSource& header) {
  std::filesystem::path name = header.path.filename();
  if (lower_case(name.extension().string()) == ".gz") name.replace_extension();
  name.replace_extension(name.extension() == ".HDR" ? ".IMG" : ".img");
  const FileSource plain = header.beside(name);
  const FileSource packed = header.beside(name.string() + ".gz");
  const auto opens = [](const FileSource& source) { return failure_of([&] { InputFile{source}; }).empty(); };
  const bool compressed = !opens(plain) && opens(packed);
  return {.file = compressed ? packed : plain, .compressed = compressed};
}

}  // namespace

bool is_nifti(std::string_view head) { return begins_as_nifti(header_bytes(head)); }

Series open_nifti(const FileSource& source, std::string_view head) {
  const NiftiFields fields = parse_nifti_fields(header_bytes(head));
  const char digit = static_cast<char>('0' + fields.version);
  const bool one_file = fields.magic == std::array{'n', '+', digit, '\0'};
  if (!one_file && fields.magic != std::array{'n', 'i', digit, '\0'})
    throw_unsupported("is an Analyze 7.5 header, with no left and right");

  const std::int64_t dimensions = fields.dim[0];
  if (dimensions < 1 || dimensions > 7) throw_damaged("claims to have ", dimensions, " dimensions");
  std::vector<std::int64_t> sizes;
  for (int axis = 1; axis <= dimensions; ++axis) sizes.push_back(fields.dim[axis]);
  VolumeHeader header{.format = "NIfTI", .type = sample_type(fields.datatype)};
  read_nifti_sizes(sizes, fields.intent_code, header);

  read_geometry(fields, header);
  if (fields.scl_slope != 0 && header.type != SampleType::rgb8) header.rescale = {fields.scl_slope, fields.scl_inter};
  if (const double width = fields.cal_max - fields.cal_min; width > 0 && std::isfinite(width)) {
    header.metadata.window = {.width = width, .level = fields.cal_min + width / 2};
  }

  const double stated_offset = fields.vox_offset;
  if (!std::isfinite(stated_offset) || stated_offset < 0 || stated_offset > 0x1p48) {
    throw_damaged("says that its voxels begin at byte ", stated_offset);
  }
  // Some writers leave the offset at 0. The voxels then follow the four bytes that would announce extensions.
  const auto offset = std::max<std::uint64_t>(static_cast<std::uint64_t>(stated_offset),
                                              one_file ? nifti::header_bytes[fields.version] + 4 : 0);
  if (one_file) read_label_names(source, fields, offset, header);
  VoxelBlock block = one_file ? VoxelBlock{.file = source, .compressed = is_gzip(head)} : block_beside(source);
  block.skipped_bytes = offset;
  block.big_endian = fields.big_endian;
  Series series = series_in_block(block, source, header);
  series.info.labels = header.metadata.labels;
  return series;
}

}  // namespace lamina::detail
