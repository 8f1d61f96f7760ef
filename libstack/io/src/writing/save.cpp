// Saves stacks as NIfTI, NRRD, MetaImage or TIFF, converting and compressing their slices in parallel.
#include "lamina/save.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "lamina/detail/workers.hpp"
#include "lamina/output_file.hpp"
#include "lamina/snapshots.hpp"
#include "strings.hpp"
#include "writing/grid_volume.hpp"
#include "writing/gzip_writer.hpp"
#include "writing/headers.hpp"
#include "writing/npy_array.hpp"

namespace lamina {
namespace {

static_assert(std::endian::native == std::endian::little, "the headers say that voxels are little-endian");

using detail::GridSupport;
using Bytes = std::vector<std::byte>;

struct OutputFormat {
  std::string_view ending;
  std::string (*header)(const detail::VolumeHeader&);
  GridSupport support;
};

// ITK refuses a NIfTI file with skewed axes.
constexpr auto formats = std::to_array<OutputFormat>({{".nii", detail::nifti_header, GridSupport::right_angles},
                                                      {".nii.gz", detail::nifti_header, GridSupport::right_angles},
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
    throw InvalidArgument(detail::path_message(path, "does not end in .nii, .nii.gz, .nrrd, .mha, .tif or .npy"));
  return *format;
}

void write_voxels(const detail::GridVolume& volume, OutputFile& file, std::optional<detail::GzipWriter>& gzip,
                  detail::IoJob& job) {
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
        volume.fill(static_cast<int>(slice / depth), static_cast<int>(slice % depth),
                    std::span(plain[piece]).subspan((slice - begin) * slice_bytes, slice_bytes));
        job.advance();
      }
      if (gzip) deflated[piece] = detail::DeflatedPiece(plain[piece]);
    };
    detail::parallel_for(pieces, make, job.threads);
    for (std::size_t piece = 0; piece < pieces; ++piece) gzip ? gzip->write(deflated[piece]) : file.write(plain[piece]);
  }
}

}  // namespace

void check_save_format(const std::filesystem::path& path) {
  if (!is_npy(path)) format_of(path);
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

  const OutputFormat& format = format_of(path);
  OutputFile file(path);
  const detail::GridVolume volume(std::move(snapshots), format.support, job);
  const detail::VolumeHeader& header = volume.header();
  const std::string head = format.header(header);
  const std::span<const std::byte> head_bytes = std::as_bytes(std::span(head));
  std::optional<detail::GzipWriter> gzip;
  if (format.ending.ends_with(".gz")) gzip.emplace(file);
  gzip ? gzip->write(detail::DeflatedPiece(head_bytes)) : file.write(head_bytes);
  write_voxels(volume, file, gzip, job);
  if (gzip) gzip->finish();
  file.commit();

  std::vector<std::string> notes = header.warnings;
  if (!header.metadata.labels.empty() && !format.ending.starts_with(".nii") &&
      (format.ending != ".nrrd" || header.frames > 1))
    notes.emplace_back("the labels' names and colours are kept only in NRRD and NIfTI");
  if (header.frames > 1) notes.emplace_back("the file does not say how much time lies between its frames");
  if (header.metadata.inverted) notes.emplace_back("the file does not say that low values are to be shown white");
  if (!header.metadata.has_spacing) notes.emplace_back("the file states a voxel size, but the true one is not known");
  if (!header.metadata.has_orientation && !format.ending.starts_with(".tif"))
    notes.emplace_back("the file states a patient orientation, but the true one is not known");
  return notes;
}

std::vector<std::string> save(const std::filesystem::path& path, const Stack& stack, const SaveOptions& options) {
  return save(path, std::span(&stack, 1), options);
}

}  // namespace lamina
