#include "catalog.hpp"

#include <algorithm>
#include <utility>

#include "formats.hpp"
#include "hounsfield.hpp"
#include "parts.hpp"
#include "strings.hpp"
#include "web/http.hpp"
#include "zarr/ome_zarr.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::check_index;
using detail::counted;
using detail::path_message;
using detail::RefusedFile;
using detail::text;

detail::DiscoveryResult discover_raw(const fs::path& file, const RawFormat& format) {
  const auto [width, height, depth] = format.extent;
  if (std::min({width, height, depth}) < 1)
    throw InvalidArgument(text("raw data cannot be ", width, " x ", height, " x ", depth, " voxels"));
  try {
    return {.series = {detail::open_raw({file}, format)}};
  } catch (const Error& error) {
    return {.refused = {RefusedFile::of(file, error)}};
  }
}

detail::DiscoveryResult discover_at(const fs::path& path, const OpenOptions& options) {
  detail::IoJob job(options);
  if (path.empty()) throw FileError("the path is empty; give a file or a folder");
  if (options.cache) job.cache(options.cache);
  if (detail::is_url(path.native()))
    return open_ome_zarr(detail::web_store(path, options.timeout_s), detail::shown_url(path), job);
  std::error_code error;
  const fs::path root = absolute(path, error);
  if (!error && !exists(root, error) && !error) throw FileError(path_message(path, "does not exist; check the path"));
  if (error) throw FileError(path_message(path, "cannot be read: " + error.message()));

  if (options.confined) {
    job.allowed_folder =
        std::make_shared<fs::path>(canonical(is_directory(root, error) ? root : root.parent_path(), error));
  }

  detail::DiscoveryResult found;
  try {
    found = options.raw ? discover_raw(root, *options.raw) : detail::discover(root, job);
  } catch (const Unsupported& limit) {
    throw Unsupported(path_message(path, limit.what()));
  }
  // Reports each path as the caller spelled it, without the prefix that made it absolute.
  const std::size_t added = root.native().size() - path.native().size();
  for (RefusedFile& refusal : found.refused)
    refusal.path = refusal.path.native().substr(std::min(added, refusal.path.native().size()));
  return found;
}

[[noreturn]] void throw_nothing_readable(const fs::path& path, const std::vector<RefusedFile>& refused) {
  if (refused.empty()) throw FileError(path_message(path, "is an empty folder; give one that holds a scan"));
  const RefusedFile& cause = *std::max_element(
      refused.begin(), refused.end(), [](const RefusedFile& a, const RefusedFile& b) { return a.kind < b.kind; });
  std::string message = path_message(cause.path, cause.reason);
  if (cause.path / "" != path / "" && !detail::is_zarr_metadata(path.filename())) {
    message = path_message(path, text("has no readable image in its ", counted(refused.size(), "file"), ": ", message));
  }
  if (cause.kind == RefusedFile::Kind::unsupported) throw Unsupported(message);
  throw FileError(message);
}

void complete_metadata(Stack& stack, const SeriesInfo& info, int frame) {
  const std::vector<std::string>& warnings = info.warnings;
  const auto lacks = [&](const char* warning) { return std::ranges::count(warnings, warning) == 0; };
  Metadata metadata = stack.metadata();
  metadata.has_spacing = lacks(detail::no_spacing_warning) && lacks(detail::no_slice_distance_warning);
  metadata.has_orientation = lacks(detail::no_orientation_warning);
  if (!info.channels.empty()) metadata.channel = info.channels.at(info.channel_of(frame));
  if (metadata != stack.metadata()) stack.edit().set_metadata(metadata);
}

// Most volume formats have no field for the modality. The middle slice decides, so that all who load a part agree.
void recognise_ct(Stack& stack, const detail::Series& series, LoadOptions options) {
  Metadata metadata = stack.metadata();
  if (!metadata.modality.empty() || !metadata.labels.empty() || metadata.channel ||
      !detail::is_among(series.info.format, "NIfTI|NRRD|MetaImage|VTK"))
    return;
  const int middle = stack.extent().depth / 2;
  Stack with_middle = stack;
  if (options.slices) {
    options.slices = [middle](const Placement& /*placement*/) { return SliceRange{middle, 1}; };
    detail::IoJob job(options);
    job.choose_slices = options.slices;
    with_middle = series.load(options, job).stack;
  }
  if (!detail::looks_like_ct(with_middle.snapshot(), middle)) return;
  metadata.modality = "CT";
  metadata.unit = "HU";
  stack.edit().set_metadata(metadata);
}

}  // namespace

void detail::check_index(const char* name, int index, std::size_t count) {
  if (index >= 0 && static_cast<std::size_t>(index) < count) return;
  throw InvalidArgument(text("there is no ", name, " ", index,
                             count == 1 ? "; the only one is 0" : text("; choose from 0 to ", count - 1)));
}

int SeriesInfo::frame_of(int time, int channel) const {
  check_index("time point", time, times());
  check_index("channel", channel, channel_count());
  return counts_times_first ? channel * times() + time : time * channel_count() + channel;
}

std::string SkippedFile::message() const { return path_message(path, reason); }

Catalog detail::CatalogState::make(const fs::path& path, DiscoveryResult found, const OpenOptions& options) {
  if (const auto& mm = options.spacing_mm; mm && !(std::min({mm->x, mm->y, mm->z}) >= 1e-9 && length(*mm) <= 1e9)) {
    throw InvalidArgument(text("a spacing of ", mm->x, " x ", mm->y, " x ", mm->z, " mm is not from 1e-9 to 1e9"));
  }
  std::stable_sort(found.refused.begin(), found.refused.end(),
                   [](const RefusedFile& a, const RefusedFile& b) { return a.path.native() < b.path.native(); });
  if (found.series.empty()) throw_nothing_readable(path, found.refused);

  auto state = std::make_shared<CatalogState>();
  state->series = std::move(found.series);
  const auto rank = [](const Series& one) {
    // A mask has the size of its scan, but names no modality.
    return std::tuple(!one.is_secondary, one.info.extent.depth > 1, one.info.extent.voxel_count(), one.info.frames,
                      !one.info.modality.empty());
  };
  std::stable_sort(state->series.begin(), state->series.end(),
                   [&](const Series& a, const Series& b) { return rank(a) > rank(b); });
  for (Series& series : state->series) {
    if (options.spacing_mm) override_spacing(series, *options.spacing_mm);
    SeriesInfo& info = state->infos.emplace_back(series.info);
    // A microscope has no patient.
    if (!info.channels.empty()) std::erase(info.warnings, no_orientation_warning);
  }
  for (const RefusedFile& refusal : found.refused) state->skipped.push_back({refusal.path, printable(refusal.reason)});
  return Catalog(std::move(state));
}

Catalog Catalog::open(const fs::path& path, const OpenOptions& options) {
  return detail::CatalogState::make(detail::is_url(path.native()) ? fs::path(detail::shown_url(path)) : path,
                                    discover_at(path, options), options);
}

std::span<const SeriesInfo> Catalog::series() const { return state_->infos; }

const SeriesInfo& Catalog::series_at(int index) const {
  check_index("series", index, state_->series.size());
  return state_->infos[index];
}

std::span<const SkippedFile> Catalog::skipped() const { return state_->skipped; }

std::span<const fs::path> Catalog::files(int series) const {
  check_index("series", series, state_->series.size());
  return state_->series[series].files;
}

LoadResult Catalog::load(const LoadOptions& options) const {
  detail::IoJob job(options);
  if (!options.box) job.choose_slices = options.slices;
  check_index("series", options.series, state_->series.size());
  const detail::Series& series = state_->series[options.series];
  check_index("frame", options.frame, series.info.frames);
  if (options.suv && !series.info.has_suv)
    throw InvalidArgument("this series cannot be given in SUV, as " + series.why_no_suv);
  check_index("level", options.level, std::max<std::size_t>(1, series.info.levels.size()));
  if (options.box && series.info.levels.empty()) {
    detail::check_box_in(*options.box, series.info.extent);
    LoadOptions slab = options;
    slab.box.reset();
    slab.preview = false;
    slab.slices = [&](const Placement& /*placement*/) {
      return SliceRange{options.box->first.z, options.box->extent.depth};
    };
    const LoadResult whole = load(slab);
    return {detail::copy_of_box(whole.stack, *options.box), whole.warnings};
  }
  std::optional<LoadResult> result;
  const std::string failure = detail::failure_of([&] { result = series.load(options, job); });
  if (!result) throw FileError(path_message(series.files.front(), failure));
  if (!series.info.levels.empty()) return *result;
  // Callers that load other ranges of slices would not know that a slice was left out here.
  if (options.slices && !options.preview && result->stack.extent().depth < series.info.extent.depth &&
      !result->warnings.empty())
    throw FileError(result->warnings.front());
  complete_metadata(result->stack, series.info, options.frame);
  recognise_ct(result->stack, series, options);
  return *result;
}

std::vector<LoadResult> Catalog::load_channels(LoadOptions options) const {
  const SeriesInfo& info = series_at(options.series);
  check_index("frame", options.frame, info.frames);
  const int time = info.time_of(options.frame);
  std::vector<LoadResult> channels;
  for (int channel = 0; channel < info.channel_count(); ++channel) {
    options.frame = info.frame_of(time, channel);
    channels.push_back(load(options));
  }
  return channels;
}

LoadResult load(const fs::path& path, const LoadOptions& options) {
  const Catalog catalog =
      Catalog::open(path, {.threads = options.threads, .stop = options.stop, .progress = options.progress});
  LoadResult result = catalog.load(options);
  std::vector<std::string> warnings;
  for (const SkippedFile& file : catalog.skipped()) warnings.push_back(file.message());
  const std::vector<std::string>& own = catalog.series()[options.series].warnings;
  warnings.insert(warnings.end(), own.begin(), own.end());
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
}

}  // namespace lamina
