#include "cohort.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "lamina/detail/checksum.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/scene.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;
using detail::text;

std::string lowered(std::string words) {
  std::ranges::transform(words, words.begin(), [](unsigned char c) { return std::tolower(c); });
  return words;
}

bool ends_in(const fs::path& path, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lowered(path.extension().string())) > 0;
}

// What lies beside the scans of any cohort, and is no failure to open.
bool is_paperwork(const fs::directory_entry& entry) {
  const std::string name = lowered(entry.path().filename().string());
  if (name.starts_with('.') || name == "__macosx") return true;
  std::error_code ignored;
  return !entry.is_directory(ignored) &&
         (name == "dicomdir" || name == "readme" || name == "license" ||
          ends_in(name, {".txt", ".csv", ".tsv", ".json", ".md", ".xml", ".html", ".pdf", ".xlsx", ".docx", ".log",
                         ".ini", ".db", ".bval", ".bvec"}));
}

std::vector<fs::path> entries_of(const fs::path& folder, const fs::path& output) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored;
    if (!is_paperwork(*entry) && !equivalent(entry->path(), output, ignored)) entries.push_back(entry->path());
  }
  if (error) throw FileError(text("cannot read ", folder.string(), ": ", error.message()));
  std::ranges::sort(entries);
  return entries;
}

// The first file of a series stands for it; and a header for its data file, wherever that comes in the order.
std::vector<Study> studies_under(const fs::path& folder, const fs::path& output, const OpenOptions& options) {
  std::vector<Study> studies;
  std::set<fs::path> taken;
  for (const fs::path& path : entries_of(folder, output)) {
    const fs::path own = absolute(path).lexically_normal();
    if (taken.contains(own)) continue;
    Study& study = studies.emplace_back(Study{path.string(), path.filename().string()});
    if (std::error_code ignored; is_directory(path, ignored) || ends_in(path, {".zip"})) continue;
    try {
      const Catalog catalog = Catalog::open(path, options);
      study.files = {own};
      for (int i = 0; i < std::ssize(catalog.series()); ++i) {
        for (const fs::path& file : catalog.files(i)) {
          if (file.lexically_normal() != own && taken.insert(file.lexically_normal()).second)
            study.files.push_back(file);
        }
      }
    } catch (const Error&) {
      // Its turn gives the cause.
    }
  }
  std::erase_if(studies, [&](const Study& one) {
    return one.files.empty() && taken.contains(fs::absolute(one.input).lexically_normal());
  });
  return studies;
}

std::vector<Study> studies_listed(const fs::path& list) {
  std::string content = read_text(list);
  if (content.size() > max_scene_bytes)
    throw Unsupported(text(list.string(), " is longer than the limit of ", detail::bytes_text(max_scene_bytes)));
  if (content.find('\0') != std::string::npos) throw FileError(list.string() + " is not UTF-8 text; save it as that");
  if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
  std::ranges::replace(content, '\r', '\n');
  std::vector<Study> studies;
  std::set<std::string> seen;
  for (std::string_view line : split(content, '\n')) {
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    // As a file manager copies a path.
    if (line.size() > 1 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    const InputChoice choice{std::string(line)};
    if (line.empty() || line.starts_with('#') || !seen.insert(choice.name).second) continue;
    // A URL may hold a password before its host, or a key in its query.
    const std::string_view bare = line.substr(0, line.find('?'));
    const std::string title = choice.is_url() ? std::string(bare.substr(bare.rfind('/') + 1)) : choice.name;
    studies.push_back(
        {choice.is_url() || line == "phantom" ? choice.name : (list.parent_path() / line).string(), title});
  }
  return studies;
}

void give_stems(std::vector<Study>& studies) {
  constexpr std::size_t longest = 120;
  std::map<std::string, int> uses;
  for (Study& study : studies) {
    std::string stem = study.title.substr(std::min(study.title.size(), study.title.find_first_not_of("./")));
    while (ends_in(stem, {".gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd", ".vtk", ".tif", ".tiff", ".zip", ".dcm"}))
      stem.erase(stem.rfind('.'));
    while (stem.ends_with('/')) stem.pop_back();
    // A plus sets the number of a series apart.
    std::ranges::replace_if(
        stem,
        [](unsigned char c) { return c < ' ' || std::string_view("/\\:*?\"<>|+").find(c) != std::string_view::npos; },
        '_');
    while (stem.size() > longest || (!stem.empty() && (stem.front() & 0xC0) == 0x80)) stem.erase(0, 1);
    study.stem = stem.empty() ? "study" : stem;
    ++uses[lowered(study.stem)];
  }
  for (Study& study : studies) {
    detail::Checksum sum;
    sum.add(InputChoice{study.input}.is_url() ? study.input : study.title);
    if (uses[lowered(study.stem)] > 1) study.stem += text("-", sum.hex().substr(8));
  }
}

}  // namespace

std::vector<Study> list_studies(const InputChoice& cohort, const fs::path& output) {
  std::error_code ignored;
  fs::path folder = cohort.name;
  std::vector<Study> studies;
  if (is_directory(folder, ignored)) {
    if (equivalent(folder, output, ignored))
      throw UsageError("-o: the pictures would be taken for scans; give another folder");
    studies = studies_under(folder, output, cohort.open_options());
  } else if (ends_in(folder, {".txt", ".lst", ".list"})) {
    studies = studies_listed(folder);
  } else {
    if (!cohort.is_url() && cohort.name != "phantom" && !exists(folder, ignored))
      throw FileError(cohort.name + " does not exist; check the path");
    studies = {{cohort.name, cohort.is_url() ? "series" : folder.filename().string()}};
  }
  if (studies.empty()) throw FileError(cohort.name + " has no studies");
  give_stems(studies);
  return studies;
}

std::string stamp_of(const Study& study) {
  std::vector<fs::path> files = study.files.empty() ? std::vector<fs::path>{study.input} : study.files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(study.input, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
    files.push_back(entry->path());
  std::ranges::sort(files);
  detail::Checksum sum;
  for (const fs::path& file : files) {
    sum.add(file.filename().native());
    sum.add(static_cast<std::int64_t>(file_size(file, error)));
    sum.add(last_write_time(file, error).time_since_epoch().count());
  }
  return sum.hex();
}

}  // namespace lamina::cli
