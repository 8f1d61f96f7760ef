#include "dicom/parsing/dictionary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace lamina::detail {
namespace {

class Dictionary {
 public:
  Dictionary() {
    // Each line is "TAG|VR|NAME"; see dictionary.cmake.
    static constexpr const char* lines[] = {
#include "dicom_dictionary.inc"
    };
    for (const std::string_view line : lines) {
      const std::size_t vr_end = line.find('|', 9);
      const DictionaryEntry entry{line.substr(0, 8), line.substr(9, vr_end - 9), line.substr(vr_end + 1)};
      if (entry.tag.find('x') == std::string_view::npos) {
        exact_.emplace(entry.tag, entry);
      } else {
        repeating_.push_back(entry);
      }
    }
  }

  [[nodiscard]] DictionaryEntry find(std::string_view digits) const {
    if (const auto found = exact_.find(digits); found != exact_.end()) return found->second;
    if (digits.ends_with("0000")) return {"xxxx0000", "UL", "Group Length"};
    const auto matches = [](char pattern, char digit) { return pattern == 'x' || pattern == digit; };
    for (const DictionaryEntry& entry : repeating_) {
      if (std::ranges::equal(entry.tag, digits, matches)) return entry;
    }
    return {};
  }

 private:
  std::map<std::string_view, DictionaryEntry> exact_;
  std::vector<DictionaryEntry> repeating_;
};

}  // namespace

DictionaryEntry look_up_tag(std::uint32_t tag) {
  static const Dictionary dictionary;
  const bool is_private = (tag >> 16U) % 2 == 1;
  return is_private ? DictionaryEntry() : dictionary.find(fmt::format("{:08x}", tag));
}

}  // namespace lamina::detail
