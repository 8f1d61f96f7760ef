#include "options/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/series_ids.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/phantom.hpp"
#include "options/parsing.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

// A patient CD holds hundreds of files that are no images.
constexpr std::size_t max_skipped_lines = 10;

}  // namespace

Input::Input(InputChoice choice, int threads, const std::optional<Catalog>& opened)
    : choice_(std::move(choice)), threads_(threads) {
  const OpenOptions options = choice_.open_options();
  if (choice_.name == "phantom") {
    if (choice_.suv) throw InvalidArgument("the phantom cannot be given in SUV, as it is not PET");
    Stack& stack = phantom_.emplace(make_phantom());
    if (options.spacing_mm) stack.edit().set_geometry({.spacing_mm = *options.spacing_mm});
    series_.push_back(detail::series_info_of(stack, phantom_description));
    series_.back().format = "phantom";
  } else {
    list(catalog_.emplace(opened ? *opened : open(options)), !opened);
  }
  if (series_index() >= static_cast<int>(series_.size())) {
    throw InvalidArgument(fmt::format("there is no series {}; {} has {}, counted from 0", series_index(),
                                      choice_.display_name(), series_.size()));
  }
  if (const int frames = series_[series_index()].frames; choice_.frame.value_or(0) >= frames) {
    throw InvalidArgument(
        fmt::format("there is no frame {}; the series has {}, counted from 0", choice_.frame.value_or(0), frames));
  }
  naming_flag("--time", [&] { return frame(); });
  if (phantom_ && (choice_.box || choice_.level.value_or(0) > 0)) throw UsageError("--level and --box are for a file");
}

void Input::list(const Catalog& catalog, bool with_skipped) {
  const auto is_ignored = [&](const std::filesystem::path& file) {
    return choice_.is_ignored != nullptr && choice_.is_ignored(file);
  };
  for (int i = 0; i < std::ssize(catalog.series()); ++i) {
    if (!catalog.files(i).empty() && std::ranges::all_of(catalog.files(i), is_ignored)) continue;
    series_.push_back(catalog.series()[i]);
    catalog_indices_.push_back(i);
  }
  if (with_skipped)
    std::ranges::remove_copy_if(catalog.skipped(), std::back_inserter(skipped_), is_ignored, &SkippedFile::path);
  if (series_.empty())
    throw FileError(skipped_.empty() ? choice_.display_name() + " holds no scan" : skipped_.front().message());
}

void Input::add_series_files(FileSet& files) const {
  if (!catalog_ || choice_.is_url()) return;
  files.add(choice_.name);
  for (const std::filesystem::path& file : catalog_->files(catalog_indices_[series_index()])) files.add(file);
}

void Input::add_all_files(FileSet& files) const {
  if (!catalog_ || choice_.is_url()) return;
  files.add(choice_.name);
  // Skipped files with these extensions are taken for earlier outputs, unless a scan here has the same extension.
  std::set<std::string> output_extensions{".png", ".jpg", ".jpeg", ".mp4", ".gif", ".json", ".pfm", ".npy"};
  const auto extension_of = [](const std::filesystem::path& file) {
    return detail::lower_case(file.extension().native());
  };
  for (int i = 0; i < std::ssize(series_); ++i) {
    const std::span<const std::filesystem::path> own = catalog_->files(catalog_indices_[i]);
    const bool is_lone_picture = own.size() == 1 && (series_[i].format == "PNG" || series_[i].format == "JPEG");
    if (is_lone_picture && i != series_index()) continue;
    for (const std::filesystem::path& file : own) {
      files.add(file);
      output_extensions.erase(extension_of(file));
    }
  }
  for (const SkippedFile& file : skipped_) {
    if (!output_extensions.contains(extension_of(file.path))) files.add(file.path);
  }
}

Input Input::as_labels() const {
  Input other = *this;
  other.choice_.palette_indices = true;
  return other;
}

Input Input::at_frame(int frame) const {
  Input other = *this;
  other.choice_.frame = frame;
  return other;
}

Input Input::with(int series) const {
  Input other = *this;
  other.choice_.series = series;
  return other;
}

std::optional<Input> Input::with(const detail::SeriesChoice& saved) const {
  const std::vector<int> named = detail::series_named(series_, saved.id);
  // A file that was renamed is still known by its contents.
  if (named.empty()) return is_saved_as(saved.id) ? std::optional(with_values_of(saved)) : std::nullopt;
  const auto has_contents = [&](int series) { return with(series).has_contents_of(saved.id).value_or(true); };
  const auto found = named.size() > 1 ? std::ranges::find_if(named, has_contents) : named.begin();
  return with(found != named.end() ? *found : named.front()).with_values_of(saved);
}

Input Input::with_values_of(const detail::SeriesChoice& saved) const {
  Input other = at_frame(saved.frame);
  other.choice_.suv = saved.suv;
  return other;
}

std::optional<bool> Input::has_contents_of(const std::string& id) const {
  if (!catalog_) return std::nullopt;
  return detail::has_same_contents(id,
                                   [&] { return hasher_->hash(catalog_->files(catalog_indices_[series_index()])); });
}

bool Input::is_saved_as(const std::string& id) const {
  return has_contents_of(id).value_or(std::ranges::count(detail::series_named(series_, id), series_index()) > 0);
}

std::vector<WebSeries> search(InputChoice& choice) {
  std::vector<WebSeries> found;
  try {
    found = search_dicomweb(choice.name, choice.web_options());
  } catch (const NoDicomwebService&) {
    choice.is_known_store = is_zarr_url(choice.name, choice.timeout_s);
    if (!choice.is_known_store) throw;
    return {};
  }
  if (found.empty()) throw FileError("the server has no series that matches; check the URL and its query");
  return found;
}

Catalog Input::open(OpenOptions options) {
  std::string url = choice_.name;
  if (const std::vector<WebSeries> found = choice_.is_search() ? search(choice_) : std::vector<WebSeries>();
      !found.empty()) {
    if (series_index() >= std::ssize(found))
      throw InvalidArgument(
          fmt::format("there is no series {}; the server has {}, counted from 0", series_index(), found.size()));
    url = found[series_index()].url;
    if (!choice_.series && found.size() > 1)
      note(fmt::format("took the largest of the server's {} series; lamina info lists them, and {} picks one",
                       found.size(), choice_.series_flag));
    choice_.name = url;
    choice_.series.reset();
    choice_.series_flag = "--series after the series' own URL";
  }
  ProgressBar bar;
  options.threads = threads_;
  options.progress = bar.callback();
  if (!choice_.is_url() || choice_.is_store_url()) return Catalog::open(choice_.name, options);
  WebOptions web = choice_.web_options();
  web.progress = options.progress;
  return fetch_dicomweb(url, web, options);
}

LoadOptions Input::load_options() const {
  LoadOptions options{.series = catalog_indices_[series_index()],
                      .frame = frame(),
                      .threads = threads_,
                      .suv = choice_.suv,
                      .map_large_files = true,
                      .decoder_command = decoder_command(),
                      .palette_indices = choice_.palette_indices,
                      .level = choice_.level.value_or(0),
                      .as_needed = choice_.as_needed && !choice_.level};
  if (choice_.box) options.box = from_flag("--box", [&] { return parse_box(*choice_.box); });
  return options;
}

Stack Input::load(int frame, const std::function<SliceRange(const Placement&)>& slices) const {
  if (phantom_) return *phantom_;
  ProgressBar bar;
  LoadOptions options = load_options();
  options.frame = frame;
  options.slices = slices;
  options.progress = bar.callback();
  const LoadResult result = catalog_->load(options);
  bar.clear();
  for (const std::string& warning : result.warnings) warn(warning);
  return result.stack;
}

void Input::print_warnings() const {
  // Contours are no part of a scan, so nothing is missing without them, and --labels may be reading them.
  std::set<std::filesystem::path> contours;
  if (!skipped_.empty())
    std::ranges::move(structure_sets_in(catalog_.value()), std::inserter(contours, contours.end()));
  std::size_t count = 0;
  for (const SkippedFile& file : skipped_) {
    if (std::error_code ignored; contours.contains(absolute(file.path, ignored))) continue;
    if (++count <= max_skipped_lines) warn("skipped: " + file.message());
  }
  if (count > max_skipped_lines)
    warn(fmt::format("skipped {} more files; lamina info lists them", count - max_skipped_lines));
  print_default_series();
  for (const std::string& warning : series_[series_index()].warnings) warn(warning);
}

void Input::print_default_series() const {
  // A store's label images are not other scans.
  const auto is_scan = [](const SeriesInfo& one) { return one.levels.empty() || one.labels.empty(); };
  if (choice_.series || series_.size() == 1 || std::ranges::count_if(series_, is_scan) == 1) return;
  const std::string& description = series_[series_index()].description;
  note(fmt::format("took the largest of {} series{}; lamina info lists them, and {} picks one", series_.size(),
                   description.empty() ? "" : fmt::format(", \"{}\"", description), choice_.series_flag));
}

}  // namespace lamina::cli
