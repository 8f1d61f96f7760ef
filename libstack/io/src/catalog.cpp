#include <algorithm>
#include <utility>

#include "lamina/detail/text.hpp"
#include "lamina/io.hpp"
#include "scan.hpp"
#include "strings.hpp"

namespace lamina {

struct detail::CatalogState {
  std::vector<Series> series;
  std::vector<SeriesInfo> infos;
  std::vector<SkippedFile> skipped;
};

namespace {

namespace fs = std::filesystem;
using detail::counted;
using detail::Refusal;
using detail::sentence;
using detail::text;

detail::Findings scan_as_named(const fs::path& path, int threads) {
  if (path.empty()) throw FileError("the path is empty; give a file or a folder");
  std::error_code error;
  const fs::path root = absolute(path, error);
  if (!error && !exists(root, error) && !error) throw FileError(sentence(path, "does not exist; check the path"));
  if (error) throw FileError(sentence(path, "cannot be read: " + error.message()));

  detail::Findings findings;
  try {
    findings = detail::scan(root, threads);
  } catch (const Unsupported& limit) {
    throw Unsupported(sentence(path, limit.what()));
  }
  for (Refusal& refusal : findings.refusals) {
    refusal.path = path.string() + refusal.path.string().substr(root.string().size());
  }
  std::sort(findings.refusals.begin(), findings.refusals.end(),
            [](const Refusal& a, const Refusal& b) { return a.path < b.path; });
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

void check_threads(int threads) {
  if (threads < 0) throw InvalidArgument(text("threads is ", threads, "; give a count, or 0 for all usable cores"));
}

void check_index(const char* name, int index, std::size_t count) {
  if (index >= 0 && static_cast<std::size_t>(index) < count) return;
  throw InvalidArgument(text("there is no ", name, " ", index,
                             count == 1 ? "; the only one is 0" : text("; choose from 0 to ", count - 1)));
}

}  // namespace

std::string SkippedFile::message() const { return sentence(path, reason); }

Catalog Catalog::open(const fs::path& path, const OpenOptions& options) {
  check_threads(options.threads);
  detail::Findings findings = scan_as_named(path, options.threads);
  if (findings.series.empty()) throw_nothing_readable(path, findings.refusals);

  auto state = std::make_shared<detail::CatalogState>();
  state->series = std::move(findings.series);
  std::stable_sort(state->series.begin(), state->series.end(), [](const detail::Series& a, const detail::Series& b) {
    return a.info.extent.voxel_count() > b.info.extent.voxel_count();
  });
  for (const detail::Series& series : state->series) state->infos.push_back(series.info);
  for (const Refusal& refusal : findings.refusals) {
    state->skipped.push_back({refusal.path, detail::printable(refusal.reason)});
  }
  return Catalog(std::move(state));
}

std::span<const SeriesInfo> Catalog::series() const { return state_->infos; }

std::span<const SkippedFile> Catalog::skipped() const { return state_->skipped; }

LoadResult Catalog::load(const LoadOptions& options) const {
  check_threads(options.threads);
  check_index("series", options.series, state_->series.size());
  const detail::Series& series = state_->series[options.series];
  check_index("frame", options.frame, series.info.frames);
  try {
    return series.load(options.frame, options.threads);
  } catch (const Error& error) {
    throw FileError(sentence(series.files.front(), error.what()));
  }
}

LoadResult load(const fs::path& path, const LoadOptions& options) {
  const Catalog catalog = Catalog::open(path, {.threads = options.threads});
  LoadResult result = catalog.load(options);
  std::vector<std::string> warnings;
  for (const SkippedFile& file : catalog.skipped()) warnings.push_back(file.message());
  const std::vector<std::string>& own = catalog.series()[options.series].warnings;
  warnings.insert(warnings.end(), own.begin(), own.end());
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
}

}  // namespace lamina
