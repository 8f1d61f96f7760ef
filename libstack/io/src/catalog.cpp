#include "catalog.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats.hpp"
#include "strings.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::counted;
using detail::Refusal;
using detail::sentence;
using detail::text;

detail::Findings scan_raw(const fs::path& file, const RawFormat& format) {
  const auto [width, height, depth] = format.extent;
  if (std::min({width, height, depth}) < 1)
    throw InvalidArgument(text("raw data cannot be ", width, " x ", height, " x ", depth, " voxels"));
  try {
    return {.series = {detail::open_raw({file}, format)}};
  } catch (const Error& error) {
    return {.refusals = {Refusal::of(file, error)}};
  }
}

detail::Findings scan_as_named(const fs::path& path, const OpenOptions& options) {
  detail::Work work(options);
  if (path.empty()) throw FileError("the path is empty; give a file or a folder");
  std::error_code error;
  const fs::path root = absolute(path, error);
  if (!error && !exists(root, error) && !error) throw FileError(sentence(path, "does not exist; check the path"));
  if (error) throw FileError(sentence(path, "cannot be read: " + error.message()));

  if (options.confined) {
    work.confines = std::make_shared<fs::path>(canonical(is_directory(root, error) ? root : root.parent_path(), error));
  }

  detail::Findings findings;
  try {
    findings = options.raw ? scan_raw(root, *options.raw) : detail::scan(root, work);
  } catch (const Unsupported& limit) {
    throw Unsupported(sentence(path, limit.what()));
  }
  // What made the path absolute is taken off again.
  const std::size_t added = root.native().size() - path.native().size();
  for (Refusal& refusal : findings.refusals)
    refusal.path = refusal.path.native().substr(std::min(added, refusal.path.native().size()));
  return findings;
}

[[noreturn]] void throw_nothing_readable(const fs::path& path, const std::vector<Refusal>& refusals) {
  if (refusals.empty()) throw FileError(sentence(path, "is an empty folder; give one that holds a scan"));
  const Refusal& cause = *std::max_element(refusals.begin(), refusals.end(),
                                           [](const Refusal& a, const Refusal& b) { return a.kind < b.kind; });
  std::string message = sentence(cause.path, cause.reason);
  if (cause.path != path) {
    message = sentence(path, text("has no readable image in its ", counted(refusals.size(), "file"), ": ", message));
  }
  if (cause.kind == Refusal::Kind::unsupported) throw Unsupported(message);
  throw FileError(message);
}

void mark_stand_ins(Stack& stack, const std::vector<std::string>& warnings) {
  const auto lacks = [&](const char* warning) { return std::ranges::count(warnings, warning) == 0; };
  Metadata metadata = stack.metadata();
  metadata.has_spacing = lacks(detail::no_spacing_warning) && lacks(detail::no_slice_distance_warning);
  metadata.has_orientation = lacks(detail::no_orientation_warning);
  if (metadata != stack.metadata()) stack.edit().set_metadata(metadata);
}

void check_index(const char* name, int index, std::size_t count) {
  if (index >= 0 && static_cast<std::size_t>(index) < count) return;
  throw InvalidArgument(text("there is no ", name, " ", index,
                             count == 1 ? "; the only one is 0" : text("; choose from 0 to ", count - 1)));
}

}  // namespace

std::string SkippedFile::message() const { return sentence(path, reason); }

Catalog detail::CatalogState::make(const fs::path& path, Findings findings, const OpenOptions& options) {
  if (const auto& mm = options.spacing_mm; mm && !(std::min({mm->x, mm->y, mm->z}) >= 1e-9 && length(*mm) <= 1e9)) {
    throw InvalidArgument(text("a spacing of ", mm->x, " x ", mm->y, " x ", mm->z, " mm is not from 1e-9 to 1e9"));
  }
  std::stable_sort(findings.refusals.begin(), findings.refusals.end(),
                   [](const Refusal& a, const Refusal& b) { return a.path.native() < b.path.native(); });
  if (findings.series.empty()) throw_nothing_readable(path, findings.refusals);

  auto state = std::make_shared<CatalogState>();
  state->series = std::move(findings.series);
  const auto rank = [](const Series& one) {
    // A mask has the size of its scan, but names no modality.
    return std::tuple(!one.is_secondary, one.info.extent.depth > 1, one.info.extent.voxel_count(), one.info.frames,
                      !one.info.modality.empty());
  };
  std::stable_sort(state->series.begin(), state->series.end(),
                   [&](const Series& a, const Series& b) { return rank(a) > rank(b); });
  for (Series& series : state->series) {
    if (options.spacing_mm) override_spacing(series, *options.spacing_mm);
    state->infos.push_back(series.info);
  }
  for (const Refusal& refusal : findings.refusals) state->skipped.push_back({refusal.path, printable(refusal.reason)});
  return Catalog(std::move(state));
}

Catalog Catalog::open(const fs::path& path, const OpenOptions& options) {
  return detail::CatalogState::make(path, scan_as_named(path, options), options);
}

std::span<const SeriesInfo> Catalog::series() const { return state_->infos; }

std::span<const SkippedFile> Catalog::skipped() const { return state_->skipped; }

std::span<const fs::path> Catalog::files(int series) const {
  check_index("series", series, state_->series.size());
  return state_->series[series].files;
}

LoadResult Catalog::load(const LoadOptions& options) const {
  detail::Work work(options);
  work.choose_slices = options.slices;
  check_index("series", options.series, state_->series.size());
  const detail::Series& series = state_->series[options.series];
  check_index("frame", options.frame, series.info.frames);
  if (options.suv && !series.info.has_suv)
    throw InvalidArgument("this series cannot be given in SUV, as " + series.why_no_suv);
  std::optional<LoadResult> result;
  const std::string failure = detail::failure_of([&] { result = series.load(options, work); });
  if (!result) throw FileError(sentence(series.files.front(), failure));
  // Those who load the other slices would not know that it was left out.
  if (options.slices && !options.preview && result->stack.extent().depth < series.info.extent.depth &&
      !result->warnings.empty())
    throw FileError(result->warnings.front());
  mark_stand_ins(result->stack, series.info.warnings);
  return *result;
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
