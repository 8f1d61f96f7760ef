#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "pictures/picture.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Returns the pattern, and adds the numbers.
std::string take_apart(const std::filesystem::path& path, std::vector<double>& numbers) {
  // Some scanners count in the ending.
  const bool ends_in_number = path.extension().string().find_first_not_of(".0123456789") == std::string::npos;
  const std::string name = lower_case((ends_in_number ? path.filename() : path.stem()).string());
  std::string pattern;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    pattern += digits > 0 ? '/' : name[at];
    if (digits > 0) std::from_chars(&name[at], &name[at] + digits, numbers.emplace_back());
    at += std::max<std::size_t>(digits, 1);
  }
  return pattern;
}

struct Numbered {
  explicit Numbered(Picture one)
      : picture(std::move(one)),
        name(picture.source.path.filename().string()),
        pattern(take_apart(picture.source.path, numbers)) {}

  Picture picture;
  std::string name;
  std::vector<double> numbers;
  std::string pattern;
};

using Group = std::vector<Numbered>;

template <class Key>
std::vector<Group> parted(Group all, const Key& key_of) {
  std::map<decltype(key_of(all.front())), Group> keyed;
  for (Numbered& one : all) keyed[key_of(one)].push_back(std::move(one));
  std::vector<Group> groups;
  groups.reserve(keyed.size());
  for (auto& [key, group] : keyed) groups.push_back(std::move(group));
  return groups;
}

// The number in the names that counts the slices: the one after a "z", or else the last of those with the most values.
std::size_t slice_field(const Group& group) {
  const std::string& pattern = group.front().pattern;
  std::size_t best = 0;
  std::size_t most = 0;
  for (std::size_t field = 0, at = pattern.find('/'); at != std::string::npos;
       ++field, at = pattern.find('/', at + 1)) {
    std::set<double> values;
    for (const Numbered& one : group) values.insert(one.numbers[field]);
    if (values.size() > 1 && at > 0 && pattern[at - 1] == 'z') return field;
    if (values.size() >= most) best = field;
    most = std::max(most, values.size());
  }
  return best;
}

// Each slice's place in steps, where the numbers in the names count evenly but for a few gaps; else empty.
std::vector<double> counted_places(const Group& group, std::size_t field) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < group.size(); ++i) steps.push_back(group[i].numbers[field] - group[i - 1].numbers[field]);
  if (steps.empty()) return {};
  const double least = *std::min_element(steps.begin(), steps.end());
  if (least <= 0 || 4 * std::count(steps.begin(), steps.end(), least) < 3 * std::ssize(steps)) return {};
  std::vector<double> places;
  for (const Numbered& one : group) places.push_back((one.numbers[field] - group.front().numbers[field]) / least);
  return places.back() <= 2.0 * static_cast<double>(group.size()) ? places : std::vector<double>();
}

LoadResult load_pictures(const std::vector<Picture>& pictures, const VolumeHeader& header, const Geometry& geometry,
                         Work& work) {
  std::vector<std::string> failures(pictures.size());
  LoadResult result = fill_stack(header, work, false, [&](int z, std::span<std::byte> samples) {
    failures[z] = failure_of([&] {
      const InputFile file(pictures[z].source);
      if (pictures[z].read(file, samples) != pictures[z].shape) throw_changed();
      file.verify();
    });
  });
  result.stack.edit().set_geometry(geometry);
  std::vector<std::filesystem::path> paths;
  for (const Picture& picture : pictures) paths.push_back(picture.source.path);
  drop_failed_slices(result, paths, failures);
  return result;
}

void add_volume(Group group, std::optional<std::size_t> field, Findings& findings) {
  std::sort(group.begin(), group.end(),
            [](const Numbered& a, const Numbered& b) { return naturally_less(a.name, b.name); });
  const Picture& first = group.front().picture;
  try {
    const VolumeHeader header = header_of_pictures(first.format, first.shape, std::ssize(group));
    Series series = describe_volume(header, first.source, first.source);
    Geometry geometry = header.geometry();
    for (const double place : field ? counted_places(group, *field) : std::vector<double>())
      geometry.slice_positions_mm.push_back(header.steps_mm[2] * place);
    if (!Placement(geometry, header.extent).is_regular())
      series.info.warnings.emplace_back(
          "the numbers in the files' names have gaps, so slices seem to be missing; each of the others is drawn in its "
          "true place");
    if (group.size() > 1) series.info.description = printable(group.front().name + " to " + group.back().name);
    series.info.file_count = static_cast<int>(group.size());
    series.files.clear();
    std::vector<Picture> pictures;
    for (const Numbered& one : group) {
      series.files.push_back(one.picture.source.path);
      pictures.push_back(one.picture);
    }
    series.load = [pictures = std::move(pictures), header, geometry](const LoadOptions& /*options*/, Work& work) {
      return load_pictures(pictures, header, geometry, work);
    };
    findings.series.push_back(std::move(series));
  } catch (const Error& error) {
    for (const Numbered& one : group) findings.refusals.push_back(Refusal::of(one.picture.source.path, error));
  }
}

// Where the slice's number repeats, the other numbers tell channels or times apart.
void add_numbered(Group group, Findings& findings) {
  if (group.front().numbers.empty()) return add_volume(std::move(group), std::nullopt, findings);
  const std::size_t field = slice_field(group);
  std::set<double> slices;
  for (const Numbered& one : group) slices.insert(one.numbers[field]);
  if (slices.size() == group.size()) return add_volume(std::move(group), field, findings);
  const auto other_numbers = [&](const Numbered& one) {
    std::vector<double> numbers = one.numbers;
    numbers[field] = 0;
    return numbers;
  };
  for (Group& part : parted(std::move(group), other_numbers)) add_volume(std::move(part), field, findings);
}

}  // namespace

std::string name_pattern(const std::filesystem::path& path) {
  std::vector<double> numbers;
  return take_apart(path, numbers);
}

void group_pictures(std::vector<Picture> pictures, Findings& findings) {
  if (pictures.empty()) return;
  Group all;
  for (Picture& picture : pictures) all.emplace_back(std::move(picture));
  const auto kind_of = [](const Numbered& one) {
    const auto& [source, format, read, shape] = one.picture;
    return std::tuple(source.path.parent_path().string(), format, shape.size.width, shape.size.height, shape.type,
                      shape.inverted);
  };
  for (const Group& alike : parted(std::move(all), kind_of)) {
    std::vector<Group> groups = parted(alike, [](const Numbered& one) { return one.pattern; });
    // With no two names alike, as in a.png and b.png, there is only their order to go by.
    if (groups.size() == alike.size()) {
      add_volume(alike, std::nullopt, findings);
    } else {
      for (Group& group : groups) add_numbered(std::move(group), findings);
    }
  }
}

}  // namespace lamina::detail
