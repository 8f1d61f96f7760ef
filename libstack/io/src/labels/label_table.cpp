#include "labels/label_table.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "lamina/label_maps.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr const char* heading_advice = "; the headings of a CSV are LabelValue, Name, Color_R, Color_G and Color_B";

// One label's words. The colour is empty if the table has none.
struct TableRow {
  std::string label;
  std::string name;
  std::array<std::string, 3> rgb;
};

// Splits a line of CSV (RFC 4180), and keeps empty cells.
std::vector<std::string> csv_cells(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') {
      if (!is_quoted && i > 0 && line[i - 1] == '"') cells.back() += '"';
      is_quoted = !is_quoted;
    } else if (line[i] == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  return cells;
}

// "Color_R" and "color r" are the same heading.
std::string plain_heading(std::string_view cell) {
  std::string heading = lower_case(trimmed(cell));
  std::erase_if(heading, [](char c) { return c == '_' || c == ' '; });
  return heading;
}

// 3D Slicer's CSV table, or one with the same columns and no header. Spreadsheets in many countries use semicolons.
class SlicerCsv {
 public:
  explicit SlicerCsv(std::string_view header) {
    if (const std::size_t first = header.find_first_of(",;\t"); first != std::string_view::npos)
      separator_ = header[first];
    for (const std::string& cell : csv_cells(header, separator_)) columns_.push_back(plain_heading(cell));
    std::ranges::replace(columns_, std::string("label"), std::string("labelvalue"));
    has_header_ = std::ranges::count(columns_, "labelvalue") > 0;
    is_csv_ = has_header_ || (separator_ != '\t' && columns_.size() > 1 && parse_number(columns_.front()));
    if (!has_header_) columns_ = {"labelvalue", "name", "colorr", "colorg", "colorb"};
  }

  [[nodiscard]] bool is_csv() const { return is_csv_; }
  [[nodiscard]] bool has_header() const { return has_header_; }

  [[nodiscard]] TableRow read(std::string_view line) const {
    const std::vector<std::string> cells = csv_cells(line, separator_);
    const auto cell = [&](std::string_view column) {
      const std::size_t index = std::ranges::find(columns_, column) - columns_.begin();
      return index < std::min(cells.size(), columns_.size()) ? std::string(trimmed(cells[index])) : "";
    };
    return {cell("labelvalue"), cell("name"), {cell("colorr"), cell("colorg"), cell("colorb")}};
  }

 private:
  char separator_ = ',';
  bool has_header_ = false;
  bool is_csv_ = false;
  std::vector<std::string> columns_;
};

// ITK-SNAP writes `LABEL R G B ALPHA VISIBLE MESH "NAME"`. Slicer and FreeSurfer write `LABEL NAME R G B ALPHA`.
TableRow read_spaced_row(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " \t");
  const auto is_number = [](std::string_view word) { return parse_number(word).has_value(); };
  const auto rgb_at = [&](std::size_t i) {
    return std::array{std::string(words[i]), std::string(words[i + 1]), std::string(words[i + 2])};
  };
  const auto name_in = [&](std::size_t first, std::size_t end) {
    std::string_view name = first < end ? std::string_view(words[first].begin(), words[end - 1].end()) : "";
    if (name.size() > 1 && name.front() == name.back() && (name.front() == '"' || name.front() == '\''))
      name = name.substr(1, name.size() - 2);
    return std::string(name);
  };
  const std::string label(words.front());
  constexpr std::size_t snap_numbers = 7;
  if (words.size() > snap_numbers && std::all_of(words.begin(), words.begin() + snap_numbers, is_number))
    return {label, name_in(snap_numbers, words.size()), rgb_at(1)};
  for (const int count : {4, 3}) {
    if (std::ssize(words) >= count + 2 && std::all_of(words.end() - count, words.end(), is_number))
      return {label, name_in(1, words.size() - count), rgb_at(words.size() - count)};
  }
  if (words.size() < 2 || (words.size() > 2 && std::ranges::all_of(words, is_number))) return {};
  return {label, name_in(1, words.size())};
}

std::optional<Rgb8> color_in(const TableRow& row, std::string_view line) {
  if (std::ranges::all_of(row.rgb, &std::string::empty)) return std::nullopt;
  const auto level = [&](int channel) {
    const double number = parse_number(row.rgb[channel]).value_or(-1);
    if (number < 0 || number > UINT8_MAX || number != std::floor(number))
      throw FileError(text("has the line ", quoted_text(line), ", whose colour is not three whole numbers up to 255"));
    return static_cast<std::uint8_t>(number);
  };
  return Rgb8{level(0), level(1), level(2)};
}

std::vector<LabelInfo> parse_table_lines(std::string_view content) {
  std::vector<LabelInfo> table;
  std::optional<SlicerCsv> csv;
  std::set<double> seen;
  for (const std::string_view line : split(content, "\r\n")) {
    // In CSV, that is a spreadsheet's error, such as #REF!, and no comment.
    if ((line.starts_with('#') && !csv) || line.find_first_not_of(",;\t ") == std::string_view::npos) continue;
    if (const SlicerCsv first(line); seen.empty() && !csv && first.is_csv()) {
      csv = first;
      if (first.has_header()) continue;
    }
    const TableRow row = csv ? csv->read(line) : read_spaced_row(line);
    const double label = parse_number(row.label).value_or(-1);
    if (label < 0 || label != std::floor(label))
      throw FileError(
          text("has the line ", quoted_text(line), ", which is not a label's number and its name",
               seen.empty() && !csv && line.find_first_of(",;") != std::string_view::npos ? heading_advice : ""));
    if (!seen.insert(label).second) throw FileError(text("has the label ", label, " twice; remove one"));
    if (label >= 1 && label <= max_label)
      table.push_back({static_cast<int>(label), printable(row.name), color_in(row, line)});
  }
  return table;
}

// nnU-Net's dataset.json. Its "labels" map names to numbers since version 2, and numbers to names before that.
std::vector<LabelInfo> parse_nnunet_labels(std::string_view content) {
  const nlohmann::json file = nlohmann::json::parse(content, nullptr, false);
  if (file.is_discarded()) throw FileError("is not valid JSON");
  if (!file.contains("labels") || !file["labels"].is_object())
    throw FileError(R"(is JSON with no "labels" object, so it is not a dataset.json of nnU-Net)");
  std::vector<LabelInfo> table;
  std::set<double> seen;
  for (const auto& entry : file["labels"].items()) {
    // A region is the union of several labels, and names none of them.
    if (entry.value().is_array() && entry.value().size() != 1) continue;
    const nlohmann::json& value = entry.value().is_array() ? entry.value().front() : entry.value();
    const std::string word = value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
    const bool is_by_number = value.is_string() && parse_number(entry.key());
    const double label = parse_number(is_by_number ? entry.key() : word).value_or(-1);
    if (label < 0 || label != std::floor(label))
      throw FileError(
          text("has the label ", quoted_text(entry.key()), ", whose number is not a whole number of 0 or more"));
    if (!seen.insert(label).second) throw FileError(text("has the label ", label, " twice; remove one"));
    if (label >= 1 && label <= max_label)
      table.push_back({static_cast<int>(label), printable(is_by_number ? word : entry.key())});
  }
  std::ranges::sort(table, {}, &LabelInfo::label);
  return table;
}

}  // namespace

std::vector<LabelInfo> parse_label_table(std::string_view content) {
  if (content.find('\0') != std::string_view::npos) throw FileError("is not UTF-8 text; save it as that");
  content = without_byte_order_mark(content);
  std::vector<LabelInfo> table =
      trimmed(content).starts_with('{') ? parse_nnunet_labels(content) : parse_table_lines(content);
  if (table.empty()) throw FileError("lists no label");
  if (std::ranges::all_of(table, [](const LabelInfo& one) { return one.name.empty() && !one.color; }))
    throw FileError(text("gives no label a name or a colour", heading_advice));
  return table;
}

}  // namespace lamina::detail
