#include "lamina/label_maps.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/label_runs.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/pyramid.hpp"

namespace lamina {
namespace {

using detail::comparable_name;

// After the first twelve, each colour is the furthest in CIELAB from all before it, among those that show on both black
// and white and that are far from the last four (Glasbey et al., "Colour displays for categorical images", 2007).
constexpr std::array<std::uint32_t, default_label_color_count> default_label_colors{
    0x3CC850, 0xF0C828, 0x3C8CF0, 0xF05046, 0xB464E6, 0x28D2D2, 0xF58C32, 0xF078BE, 0xAAE646, 0x7878F0, 0xB4825A,
    0x1E9682, 0xE1D7FF, 0x46690A, 0x695573, 0xD2EBAA, 0xFF0A78, 0x0AFFC3, 0x9B374B, 0x148CB4, 0xD70FAA, 0xFFAAB4,
    0x9B820A, 0x873C87, 0x96410A, 0x506446, 0xFFCD7D, 0xD2A5FA, 0x69AF64, 0xB4146E, 0x82D7FF, 0xB9C355, 0xF56982,
    0xFFDCBE, 0x5055A0, 0x5F9B0A, 0xFF9173, 0x91AA87, 0x91AAEB, 0xA5F591, 0x785046, 0xB4EBDC, 0x5541CD, 0xBE87AF,
    0x695A19, 0xEB550A, 0x0A6469, 0xFF78F0, 0x73DCAF, 0xBE0A41, 0x0A6937, 0x9B0FAA, 0x73AFB4, 0x0AFF96, 0xE1EB2D,
    0x0A8223, 0x0AB4FF, 0x9B9650, 0xFA46A5, 0xFFAA0A, 0xB97378, 0x19C87D, 0x285F91, 0xB47323, 0x7346AF, 0xFF1E55,
    0xFFB4EB, 0xB95546, 0x7887AA, 0xBE4BB4, 0xB4140A, 0xA0B90A, 0xAF5582, 0xE1A53C, 0x82FA69, 0x917DBE, 0xD76432,
    0x32FAE1, 0xD2A596, 0x829114, 0xAA6EC8, 0x825028, 0x0A69FA, 0xFFB991, 0x5FBE19, 0x874B5F, 0x5F8750, 0x0A55BE,
    0xF0E65F, 0x0AB9D7, 0xCDB482, 0xFF9BF5, 0x19A573, 0x2D87CD, 0xEB9B5A, 0x8CC855, 0xE682A5, 0x82F0FF, 0x8C825F,
    0x969BFF, 0xB9AA19, 0xFFCDE1, 0xDC3773, 0xEBE68C, 0xA0B9DC, 0x0F9B0F, 0xD24BD7, 0x0A919B, 0xC8F078, 0xBE8CFF,
    0xC8A055, 0xAA2828, 0xC3AAE1, 0xA0BE78, 0xEB8282, 0x0A6955, 0x915F91, 0x6EF5A0, 0x8C6EFF, 0x73C3AF, 0x737314,
    0x416E87, 0xAA0A87, 0xF5CD5A, 0x0ABEA5, 0xC373B4, 0x789641, 0xFF736E};

// Returns nothing for text that is no number.
std::optional<int> label_number(std::string_view words) {
  words = detail::trimmed(words);
  std::int64_t number = 0;
  if (words.empty() || std::from_chars(words.begin(), words.end(), number).ptr != words.end()) return std::nullopt;
  if (number < 1 || number > max_label)
    throw InvalidArgument(detail::text("a label is ", words, "; it must be from 1 to ", max_label));
  return static_cast<int>(number);
}

class LabelChooser {
 public:
  explicit LabelChooser(std::span<const LabelInfo> labels) : labels_(labels) {}

  void add(std::string_view selector) {
    selector = detail::trimmed(selector);
    if (selector.empty()) throw InvalidArgument("a label is empty; give a number, a range such as 3-7, or a name");
    // A name may have commas or dashes of its own, so names come before lists and ranges.
    const std::optional<int> number = label_number(selector);
    const std::string name = comparable_name(selector);
    if (!number && add_matching([&](const LabelInfo& info) { return comparable_name(info.name) == name; })) return;
    if (selector.find(',') == std::string_view::npos) return add_unnamed(selector, number);
    for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
      end = selector.find(',', begin);
      add(selector.substr(begin, end - begin));
    }
  }

  [[nodiscard]] LabelChoice result() const { return {{chosen_.begin(), chosen_.end()}, warnings_}; }

 private:
  template <class Matches>
  bool add_matching(const Matches& matches) {
    bool is_found = false;
    for (const LabelInfo& info : labels_) {
      if (!matches(info)) continue;
      chosen_.insert(info.label);
      is_found = true;
    }
    return is_found;
  }

  // For a number, a range or a pattern.
  void add_unnamed(std::string_view selector, std::optional<int> number) {
    const std::size_t dash = selector.find('-');
    const bool is_range = !number && dash != std::string_view::npos &&
                          selector.find_first_not_of("0123456789- ") == std::string_view::npos;
    const std::optional<int> first = is_range ? label_number(selector.substr(0, dash)) : number;
    const std::optional<int> last = is_range ? label_number(selector.substr(dash + 1)) : number;
    const bool is_numeric = first && last;
    if (is_numeric && *first > *last) throw InvalidArgument(detail::text("the range ", selector, " runs backwards"));
    if (number) chosen_.insert(*number);
    const std::string pattern = comparable_name(selector);
    const bool is_found = add_matching([&](const LabelInfo& info) {
      return is_numeric ? info.label >= *first && info.label <= *last
                        : fnmatch(pattern.c_str(), comparable_name(info.name).c_str(), 0) == 0;
    });
    if (!is_found) warnings_.push_back(detail::text("no voxel has the label ", detail::quoted_text(selector)));
  }

  std::span<const LabelInfo> labels_;
  std::set<int> chosen_;
  std::vector<std::string> warnings_;
};

}  // namespace

Rgb8 color_of(const LabelInfo& label) {
  const std::uint32_t rgb = default_label_colors[(std::max(label.label, 1) - 1) % default_label_color_count];
  const auto byte = [&](unsigned shift) { return static_cast<std::uint8_t>(rgb >> shift); };
  return label.color.value_or(Rgb8{byte(16), byte(8), byte(0)});
}

std::string name_of(const LabelInfo& label) {
  return label.name.empty() ? "label " + std::to_string(label.label) : label.name;
}

std::vector<LabelInfo> labels_in(const LabelMaps& maps) {
  std::vector<LabelInfo> labels;
  for (const Stack& map : maps) {
    const Snapshot snapshot = overview_of(map, max_overview_voxels).snapshot();
    const detail::LabelInfos infos(snapshot.metadata());
    for (const auto& entry : detail::label_runs(snapshot).by_label) labels.push_back(infos[entry.first]);
  }
  std::ranges::stable_sort(labels, {}, &LabelInfo::label);
  return labels;
}

LabelChoice choose_labels(std::span<const LabelInfo> labels, std::span<const std::string> selectors) {
  LabelChooser chooser(labels);
  for (const std::string& selector : selectors) chooser.add(selector);
  return chooser.result();
}

void apply_label_table(LabelMaps& maps, std::span<const LabelInfo> table) {
  std::map<int, const LabelInfo*> by_number;
  std::map<std::string, const LabelInfo*> by_name;
  for (const LabelInfo& entry : table) by_number[entry.label] = by_name[comparable_name(entry.name)] = &entry;
  for (Stack& map : maps) {
    Metadata metadata = map.metadata();
    std::map<int, LabelInfo> all;
    for (const LabelInfo& label : metadata.labels) all[label.label] = label;
    for (const LabelInfo& label : labels_in({map})) all[label.label] = label;
    metadata.labels.clear();
    for (const auto& entry : all) metadata.labels.push_back(entry.second);
    for (LabelInfo& label : metadata.labels) {
      const LabelInfo* entry = label.name.empty() ? by_number[label.label] : by_name[comparable_name(label.name)];
      if (entry == nullptr) continue;
      if (label.name.empty()) label.name = entry->name;
      if (entry->color) label.color = entry->color;
    }
    map.edit().set_metadata(metadata);
  }
}

}  // namespace lamina
