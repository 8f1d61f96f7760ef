// Saves stacks as NIfTI, NRRD, MetaImage, TIFF or OME-Zarr, converting and compressing their slices in parallel.
#include "lamina/save.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "lamina/detail/names.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/output_file.hpp"
#include "lamina/snapshots.hpp"
#include "strings.hpp"
#include "writing/grid_volume.hpp"
#include "writing/gzip_writer.hpp"
#include "writing/headers.hpp"
#include "writing/npy_array.hpp"
#include "writing/zarr_writer.hpp"

namespace lamina {
namespace {

static_assert(std::endian::native == std::endian::little, "the headers say that voxels are little-endian");

using detail::GridSupport;
using Bytes = std::vector<std::byte>;

enum class GzipPart : std::uint8_t { none, voxels, file };

struct OutputFormat {
  std::string_view ending;
  std::string (*header)(const detail::VolumeHeader&);
  GridSupport support;
  GzipPart gzip = GzipPart::none;
};

// ITK refuses a NIfTI file with skewed axes. The first ending that matches counts.
constexpr auto formats =
    std::to_array<OutputFormat>({{".nii", detail::nifti_header, GridSupport::right_angles},
                                 {".nii.gz", detail::nifti_header, GridSupport::right_angles, GzipPart::file},
                                 {".seg.nrrd", detail::segmentation_header, GridSupport::any_grid, GzipPart::voxels},
                                 {".nrrd", detail::nrrd_header, GridSupport::any_grid},
                                 {".mha", detail::metaimage_header, GridSupport::any_grid},
                                 {".tif", detail::tiff_header, GridSupport::only_spacing},
                                 {".tiff", detail::tiff_header, GridSupport::only_spacing}});

bool is_npy(const std::filesystem::path& path) {
  return detail::lower_case(path.filename().string()).ends_with(".npy");
}

const OutputFormat& format_of(const std::filesystem::path& path) {
  const std::string name = detail::lower_case(path.filename().string());
  const auto* format =
      std::find_if(formats.begin(), formats.end(), [&](const OutputFormat& one) { return name.ends_with(one.ending); });
  if (format == formats.end())
    throw InvalidArgument(
        detail::path_message(path, "does not end in .nii, .nii.gz, .nrrd, .mha, .tif, .npy or .ome.zarr"));
  return *format;
}

// Each slice comes with all of `interleaved` frames, before the next does.
void write_voxels(const detail::GridVolume& volume, std::size_t interleaved, OutputFile& file,
                  std::optional<detail::GzipWriter>& gzip, detail::IoJob& job) {
  const detail::VolumeHeader& header = volume.header();
  const std::size_t slice_bytes = header.slice_bytes();
  const std::size_t depth = header.extent.depth;
  const std::size_t count = depth * header.frames;
  // Each thread takes a piece of whole slices that is large enough to compress well.
  const std::size_t slices_per_piece = std::max<std::size_t>(1, (256U << 10U) / slice_bytes);
  const std::size_t batch =
      std::clamp<std::size_t>((256U << 20U) / slice_bytes, 1, 8 * detail::thread_count(job.threads));
  std::vector<Bytes> plain(batch);
  std::vector<detail::DeflatedPiece> deflated(batch);
  job.begin(Progress::Stage::saving, static_cast<std::int64_t>(count));
  for (std::size_t first = 0; first < count; first += batch * slices_per_piece) {
    const std::size_t pieces = std::min(batch, (count - first + slices_per_piece - 1) / slices_per_piece);
    const auto make = [&](std::size_t piece) {
      const std::size_t begin = first + piece * slices_per_piece;
      const std::size_t end = std::min(count, begin + slices_per_piece);
      plain[piece].resize((end - begin) * slice_bytes);
      for (std::size_t slice = begin; slice < end; ++slice) {
        volume.fill(static_cast<int>(slice / interleaved / depth * interleaved + slice % interleaved),
                    static_cast<int>(slice / interleaved % depth),
                    std::span(plain[piece]).subspan((slice - begin) * slice_bytes, slice_bytes));
        job.advance();
      }
      if (gzip) deflated[piece] = detail::DeflatedPiece(plain[piece]);
    };
    detail::parallel_for(pieces, make, job.threads);
    for (std::size_t piece = 0; piece < pieces; ++piece) gzip ? gzip->write(deflated[piece]) : file.write(plain[piece]);
  }
}

std::vector<std::string> save_zarr(const std::filesystem::path& path, std::vector<Snapshot> frames, ZarrVersion version,
                                   detail::IoJob& job) {
  const detail::GridVolume volume(std::move(frames), GridSupport::right_angles, job);
  const detail::VolumeHeader& header = volume.header();
  Geometry grid = header.geometry();
  for (Vec3* axis : {&grid.x_axis, &grid.y_axis, &grid.z_axis.value()}) *axis = normalized(*axis);
  const VoxelType type = detail::voxel_type_for(header.type);
  // Boxes are of whole slices, since the chunk is one.
  const auto read = [&](int frame, const Box& box) {
    Stack slab = Stack::allocate(type, box.extent, {}, {}, {.contiguous = true});
    Edit edit = slab.edit();
    std::byte* first = edit.bytes(0).data();
    const auto fill = [&](std::size_t z) {
      volume.fill(frame, box.first.z + static_cast<int>(z), {first + z * header.slice_bytes(), header.slice_bytes()});
    };
    detail::parallel_for(box.extent.depth, fill, job.threads);
    return slab;
  };
  const Level level{header.extent, grid, {header.extent.width, header.extent.height, 1}};
  detail::write_ome_zarr(path, {type, level, header.frames, header.channels, header.metadata, read}, version, job);
  return header.warnings;
}

// What a file of one of `formats` does not say.
void note_losses(const detail::VolumeHeader& header, std::string_view ending, std::vector<std::string>& notes) {
  const bool is_tiff = ending.starts_with(".tif");
  if (!header.metadata.labels.empty() && !ending.starts_with(".nii") &&
      (!ending.ends_with(".nrrd") || header.frames > 1))
    notes.emplace_back("the labels' names and colours are kept only in NRRD and NIfTI, and in OME-Zarr");
  if (header.channels.size() > 1) {
    notes.emplace_back(is_tiff ? "this is ImageJ's TIFF; the channels' names are kept only in OME-Zarr"
                               : "the channels become frames; TIFF and OME-Zarr keep them as channels");
  }
  if (header.frames > std::max<std::ptrdiff_t>(1, std::ssize(header.channels)))
    notes.emplace_back("the file does not say how much time lies between its frames");
  if (header.metadata.inverted) notes.emplace_back("the file does not say that low values are to be shown white");
  if (!header.metadata.has_spacing) notes.emplace_back("the file states a voxel size, but the true one is not known");
  if (!header.metadata.has_orientation && !header.metadata.channel && !is_tiff)
    notes.emplace_back("the file states a patient orientation, but the true one is not known");
}

}  // namespace

ZarrVersion parse_zarr_version(std::string_view name) {
  return detail::Names<ZarrVersion, 2>{"version of OME-Zarr", {"0.4", "0.5"}}.parse(name);
}

bool has_zarr_ending(const std::filesystem::path& path) {
  return detail::lower_case((path.has_filename() ? path : path.parent_path()).extension().native()) == ".zarr";
}

void check_save_format(const std::filesystem::path& path) {
  if (!is_npy(path) && !has_zarr_ending(path)) format_of(path);
}

std::vector<std::string> save(const std::filesystem::path& path, std::span<const Stack> frames,
                              const SaveOptions& options) {
  check_save_format(path);
  detail::IoJob job(options);
  std::vector<Snapshot> snapshots = snapshots_of(frames);
  if (frames.empty() ||
      std::any_of(snapshots.begin(), snapshots.end(), [](const Snapshot& one) { return one.extent().depth == 0; })) {
    throw InvalidArgument("there are no voxels to save");
  }
  if (is_npy(path)) return detail::save_npy(path, snapshots, job);
  if (has_zarr_ending(path)) return save_zarr(path, std::move(snapshots), options.zarr_version, job);

  const OutputFormat& format = format_of(path);
  OutputFile file(path);
  const detail::GridVolume volume(std::move(snapshots), format.support, job);
  const detail::VolumeHeader& header = volume.header();
  const std::string head = format.header(header);
  const std::span<const std::byte> head_bytes = std::as_bytes(std::span(head));
  std::optional<detail::GzipWriter> gzip;
  if (format.gzip != GzipPart::file) file.write(head_bytes);
  if (format.gzip != GzipPart::none) gzip.emplace(file);
  if (format.gzip == GzipPart::file) gzip->write(detail::DeflatedPiece(head_bytes));
  // ImageJ has the channels of a slice together.
  write_voxels(volume, format.ending.starts_with(".tif") ? std::max<std::size_t>(1, header.channels.size()) : 1, file,
               gzip, job);
  if (gzip) gzip->finish();
  file.commit();

  std::vector<std::string> notes = header.warnings;
  note_losses(header, format.ending, notes);
  return notes;
}

std::vector<std::string> save(const std::filesystem::path& path, const Stack& stack, const SaveOptions& options) {
  return save(path, std::span(&stack, 1), options);
}

}  // namespace lamina
