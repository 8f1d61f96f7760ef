#include "batch/case_patterns.hpp"

#include <glob.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "lamina/detail/ascii.hpp"

namespace lamina::cli {
namespace {

using detail::replaced_all;

constexpr std::string_view case_field = "{case}";

// Absolute, and without a slash at its end.
std::filesystem::path comparable_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return (absolute(path, ignored) / "").lexically_normal().parent_path();
}

}  // namespace

bool has_case(std::string_view path) { return path.find(case_field) != std::string_view::npos; }

std::vector<Study> studies_matching(const std::string& pattern) {
  std::string escaped = pattern;
  for (const std::string_view quoted : {"\\\\", "\\*", "\\?", "\\["})
    escaped = replaced_all(escaped, quoted.substr(1), quoted);
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> freeing(&found, globfree);
  glob(replaced_all(escaped, case_field, "*").c_str(), GLOB_NOSORT, nullptr, &found);

  std::vector<Study> studies;
  const std::size_t fields = pattern.size() - replaced_all(pattern, case_field, case_field.substr(1)).size();
  for (const std::string path : std::span(found.gl_pathv, found.gl_pathc)) {
    // Every field has the same name, so the path's length gives that name's.
    const std::size_t length = (path.size() + fields * case_field.size() - pattern.size()) / fields;
    const std::string name = path.substr(std::min(path.size(), pattern.find(case_field)), length);
    if (!name.empty() && replaced_all(pattern, case_field, name) == path)
      studies.push_back({.input = path, .title = name, .case_name = name});
  }
  std::ranges::sort(studies, {}, &Study::title);
  return studies;
}

LayerArguments for_case(LayerArguments arguments, const Study& study) {
  arguments.for_each_name([&](std::string& name) { name = replaced_all(name, case_field, study.case_name); });
  return arguments;
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path inner = comparable_path(path);
  const std::filesystem::path outer = comparable_path(folder);
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

void remove_overlays(std::vector<Study>& studies, const LayerArguments& arguments) {
  // For each overlay, and each folder above one with a pattern, the studies that it serves.
  std::map<std::filesystem::path, std::set<std::string>> users;
  const std::vector<std::string> patterns = arguments.input_names();
  for (const Study& study : studies) {
    const std::vector<std::string> names = for_case(arguments, study).input_names();
    for (std::size_t i = 0; i < names.size(); ++i) {
      std::filesystem::path path = comparable_path(names[i]);
      users[path].insert(study.input);
      if (std::error_code ignored; !has_case(patterns[i]) || !exists(path, ignored)) continue;
      while (path.has_relative_path()) users[path = path.parent_path()].insert(study.input);
    }
  }
  std::erase_if(studies, [&](const Study& study) {
    const std::set<std::string>& served = users[comparable_path(study.input)];
    return served.size() > served.count(study.input);
  });
}

}  // namespace lamina::cli
