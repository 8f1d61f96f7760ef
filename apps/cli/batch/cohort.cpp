#include "batch/cohort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "batch/case_patterns.hpp"
#include "batch/gallery.hpp"
#include "lamina/detail/ascii.hpp"
#include "lamina/detail/checksum.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/scene.hpp"
#include "options/input.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;
using detail::lower_case;
using detail::text;

bool has_any_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

// Documents and metadata that often lie beside scans. They are ignored, and do not count as failed studies.
bool is_sidecar_file(const fs::directory_entry& entry) {
  const std::string name = lower_case(entry.path().filename().string());
  if (name.starts_with('.') || name == "__macosx") return true;
  std::error_code ignored;
  return !entry.is_directory(ignored) &&
         (name == "dicomdir" || name == "readme" || name == "license" ||
          has_any_extension(name, {".txt", ".csv", ".tsv", ".json", ".md", ".xml", ".html", ".pdf", ".xlsx", ".docx",
                                   ".log", ".ini", ".db", ".bval", ".bvec"}));
}

// True for a gallery, and for a folder that holds nothing but galleries.
bool holds_only_galleries(const fs::path& path) {
  if (is_gallery(path)) return true;
  std::error_code error;
  bool has_gallery = false;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    has_gallery = !entry->is_symlink(error) && holds_only_galleries(entry->path());
    if (!has_gallery) break;
  }
  return has_gallery;
}

// Galleries are left out of the cohort, so writing into a study's folder would hide that study from later runs.
void check_holds_no_scan(const fs::path& output) {
  if (std::error_code ignored; is_gallery(output) || exists(output / gallery_table, ignored)) return;
  try {
    static_cast<void>(Catalog::open(output));
  } catch (const Error&) {
    return;
  }
  throw UsageError(text("-o: ", output.string(), " is one of the studies; give another folder"));
}

std::vector<fs::path> entries_of(const fs::path& folder, const fs::path& output) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored;
    if (is_sidecar_file(*entry)) continue;
    if (equivalent(entry->path(), output, ignored)) {
      check_holds_no_scan(output);
    } else if (!holds_only_galleries(entry->path())) {
      entries.push_back(entry->path());
    }
  }
  if (error) throw FileError(text("cannot read ", folder.string(), ": ", error.message()));
  std::ranges::sort(entries);
  return entries;
}

fs::path absolute_normal(const fs::path& path) { return absolute(path).lexically_normal(); }

bool is_folder_or_zip(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored) || has_any_extension(path, {".zip"});
}

// The study at `path`. A slice stands for its whole series, and a header for its data file too.
Study study_at(const fs::path& path, std::string title, const OpenOptions& options) {
  Study study{path.string(), std::move(title)};
  if (is_folder_or_zip(path)) return study;
  try {
    const Catalog catalog = Catalog::open(path, options);
    std::set files{absolute_normal(path)};
    for (int i = 0; i < std::ssize(catalog.series()); ++i) {
      for (const fs::path& file : catalog.files(i)) files.insert(absolute_normal(file));
    }
    study.files.assign(files.begin(), files.end());
  } catch (const Error&) {
    // Reported when the study is loaded.
  }
  return study;
}

// The DICOM series of a flat folder, keyed by first file. Opening them one by one would rescan the folder for each.
std::map<fs::path, Study> dicom_series_in(const fs::path& folder, const OpenOptions& options) {
  std::map<std::string, Study> by_uid;
  try {
    const Catalog catalog = Catalog::open(folder, options);
    for (int i = 0; i < std::ssize(catalog.series()); ++i) {
      if (catalog.series()[i].uid.empty()) continue;
      Study& study = by_uid[catalog.series()[i].uid];
      study.catalog = catalog;
      study.series.push_back(i);
      for (const fs::path& file : catalog.files(i)) study.files.push_back(absolute_normal(file));
    }
  } catch (const Error&) {
    // Reported when each file is loaded.
  }
  std::map<fs::path, Study> studies;
  for (auto& [uid, study] : by_uid) {
    const fs::path first = std::ranges::min(study.files);
    study.input = folder / first.filename();
    study.title = first.filename();
    const auto is_beside = [&](const fs::path& file) {
      return (file.parent_path() / "") == absolute_normal(folder / "");
    };
    if (std::ranges::all_of(study.files, is_beside)) studies.emplace(first, study);
  }
  return studies;
}

std::vector<Study> studies_under(const fs::path& folder, const fs::path& output, const OpenOptions& options) {
  const std::vector<fs::path> entries = entries_of(folder, output);
  const bool is_flat = std::ranges::none_of(entries, is_folder_or_zip) && !options.raw;
  const std::map<fs::path, Study> known = is_flat ? dicom_series_in(folder, options) : std::map<fs::path, Study>();
  std::vector<Study> studies;
  std::set<fs::path> taken;
  for (const fs::path& path : entries) {
    if (taken.contains(absolute_normal(path))) continue;
    const auto found = known.find(absolute_normal(path));
    studies.push_back(found != known.end() ? found->second : study_at(path, path.filename(), options));
    taken.insert(studies.back().files.begin(), studies.back().files.end());
  }
  // A data file may come before its header.
  std::erase_if(
      studies, [&](const Study& study) { return study.files.empty() && taken.contains(absolute_normal(study.input)); });
  // A folder of one series' slices is named after the folder. Two files may be just a header and its data.
  if (is_flat && studies.size() == 1 && (studies[0].catalog || studies[0].files.size() > 2))
    studies[0].title = absolute_normal(folder / "").parent_path().filename();
  return studies;
}

Study study_at_url(const InputChoice& choice) {
  std::string title = choice.display_name();
  while (title.ends_with('/')) title.pop_back();
  return {choice.name, title.substr(title.rfind('/') + 1)};
}

// The studies that one name stands for. A relative path starts at `folder`.
std::vector<Study> studies_named(const InputChoice& choice, const fs::path& folder) {
  if (choice.name == "phantom") return {{choice.name, choice.name}};
  if (!choice.is_url()) return {study_at(folder / choice.name, choice.name, choice.open_options())};
  if (!choice.is_search()) return {study_at_url(choice)};
  try {
    std::vector<Study> studies;
    InputChoice searched = choice;
    for (const WebSeries& match : search(searched)) studies.push_back(study_at_url({match.url}));
    if (studies.empty()) return {study_at_url(choice)};
    std::ranges::sort(studies, {}, &Study::input);
    return studies;
  } catch (const Error&) {
    return {study_at_url(choice)};  // Reported when the study is loaded.
  }
}

std::vector<Study> studies_listed(InputChoice choice) {
  const fs::path list = choice.name;
  std::string content = read_text(list);
  if (content.size() > max_scene_bytes)
    throw Unsupported(text(list.string(), " is longer than the limit of ", detail::bytes_text(max_scene_bytes)));
  if (content.find('\0') != std::string::npos) throw FileError(list.string() + " is not UTF-8 text; save it as that");
  content = std::string(detail::without_byte_order_mark(content));
  std::ranges::replace(content, '\r', '\n');
  std::vector<Study> studies;
  std::set<std::string> seen;
  for (std::string_view line : split(content, '\n')) {
    // File managers put quotes around a copied path.
    if (line.size() > 1 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    if (line.empty() || line.starts_with('#')) continue;
    choice.name = line;
    for (const Study& study : studies_named(choice, list.parent_path())) {
      if (seen.insert(study.input).second) studies.push_back(study);
    }
  }
  return studies;
}

// Keeps the last 120 bytes at most, without splitting a UTF-8 character.
std::string shortened(std::string stem) {
  constexpr std::size_t longest = 120;
  while (stem.size() > longest || (!stem.empty() && (stem.front() & 0xC0) == 0x80)) stem.erase(0, 1);
  return stem;
}

std::string distinguishing_suffix(const Study& study) {
  detail::Checksum sum;
  sum.add(InputChoice{study.input}.is_url() ? study.input : study.title);
  return fmt::format("-{}", sum.hex().substr(8));
}

std::string without_extensions(std::string name) {
  for (const std::string_view ending : {".ome.zarr", ".zarr"}) {
    if (lower_case(name).ends_with(ending)) name.resize(name.size() - ending.size());
  }
  while (has_any_extension(name,
                           {".gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd", ".vtk", ".tif", ".tiff", ".zip", ".dcm"}))
    name.erase(name.rfind('.'));
  while (name.ends_with('/')) name.pop_back();
  return name;
}

void assign_stems(std::vector<Study>& studies) {
  std::map<std::string, int> uses;
  for (Study& study : studies) {
    std::string stem =
        without_extensions(study.title.substr(std::min(study.title.size(), study.title.find_first_not_of("./"))));
    if (study.case_name.empty()) study.case_name = fs::path(stem).filename();
    // '+' is reserved: it separates the stem from the series number.
    std::ranges::replace_if(
        stem,
        [](unsigned char c) { return c < ' ' || std::string_view("/\\:*?\"<>|+").find(c) != std::string_view::npos; },
        '_');
    stem = shortened(stem);
    study.stem = stem.empty() ? "study" : stem;
    ++uses[lower_case(study.stem)];
  }
  for (Study& study : studies) {
    if (uses[lower_case(study.stem)] > 1) study.stem += distinguishing_suffix(study);
  }
  // results.csv is UTF-8 and must name each picture. This step comes last, so that it changes no other study's stem.
  for (Study& study : studies) {
    if (detail::printable(study.stem) == study.stem) continue;
    study.old_stem = std::exchange(study.stem, shortened(detail::printable(study.stem)));
    if (++uses[lower_case(study.stem)] > 1) study.stem += distinguishing_suffix(study);
  }
}

}  // namespace

std::vector<Study> list_studies(const InputChoice& cohort, const fs::path& output) {
  std::error_code ignored;
  fs::path folder = cohort.name;
  std::vector<Study> studies;
  if (is_directory(folder, ignored) && is_zarr_store(folder)) {
    studies = {{cohort.name, absolute_normal(folder / "").parent_path().filename()}};
  } else if (is_directory(folder, ignored)) {
    if (equivalent(folder, output, ignored))
      throw UsageError("-o: the pictures would be taken for scans; give another folder");
    studies = studies_under(folder, output, cohort.open_options());
  } else if (has_case(cohort.name) && !cohort.is_url()) {
    studies = studies_matching(cohort.name);
    std::erase_if(studies, [&](const Study& study) { return is_within(study.input, output); });
  } else if (has_any_extension(folder, {".txt"})) {
    studies = studies_listed(cohort);
  } else {
    const bool is_path = !cohort.is_url() && cohort.name != "phantom";
    if (is_path && !exists(folder, ignored)) {
      const bool has_star = cohort.name.find('*') != std::string::npos;
      throw FileError(cohort.name + " does not exist; " + (has_star ? "write {case} in place of *" : "check the path"));
    }
    InputChoice only = cohort;
    if (is_path) only.name = folder.filename();
    studies = studies_named(only, folder.parent_path());
  }
  if (studies.empty()) throw FileError(cohort.name + " has no studies");
  assign_stems(studies);
  for (Study& study : studies) study.has_others = studies.size() > 1;
  return studies;
}

bool has_volume_extension(const fs::path& path) {
  return has_any_extension(path.extension() == ".gz" ? path.stem() : path, {".nii", ".nrrd", ".nhdr", ".mha", ".mhd"});
}

std::vector<fs::path> paths_of(const Study& study) {
  std::vector<fs::path> files = study.files.empty() ? std::vector<fs::path>{study.input} : study.files;
  std::error_code error;
  // A structure set may be named inside a zip archive, whose changes must count.
  while (study.files.empty() && !exists(status(files.front(), error)) && error == std::errc::not_a_directory)
    files.front() = files.front().parent_path();
  for (fs::recursive_directory_iterator entry(study.input, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
    files.push_back(entry->path());
  // Only folders are filtered: a file that is itself the study counts even inside a gallery.
  if (is_directory(fs::path(study.input), error))
    std::erase_if(files, [](const fs::path& path) { return is_gallery_file(path) || is_gallery(path); });
  std::ranges::sort(files);
  return files;
}

std::string fingerprint_of(const Study& study) {
  std::error_code error;
  detail::Checksum sum;
  if (const InputChoice choice{study.input}; choice.is_url()) sum.add(choice.display_name());
  for (const fs::path& file : paths_of(study)) {
    sum.add(file.filename().native());
    sum.add(static_cast<std::int64_t>(file_size(file, error)));
    sum.add(last_write_time(file, error).time_since_epoch().count());
  }
  return sum.hex();
}

}  // namespace lamina::cli
