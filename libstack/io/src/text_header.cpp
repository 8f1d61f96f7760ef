#include "text_header.hpp"

#include <algorithm>
#include <cmath>

#include "input_file.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Diffusion scans and segmentations list thousands of fields.
constexpr std::size_t max_header_bytes = 4U << 20U;

std::string plain_key(std::string_view key) {
  std::string plain = lower_case(trimmed(key));
  std::erase(plain, ' ');
  return plain;
}

}  // namespace

TextHeader::TextHeader(const std::filesystem::path& path, Dialect dialect) : path_(path) {
  const bool nrrd = dialect == Dialect::nrrd;
  const std::string bytes = InputFile(path).head(max_header_bytes);
  if (bytes.starts_with(byte_order_mark)) end_ = byte_order_mark.size();
  bool cut_short = true;
  while (end_ < bytes.size() && cut_short) {
    const std::size_t line_end = std::min(bytes.find('\n', end_), bytes.size());
    const std::string_view line = std::string_view(bytes).substr(end_, line_end - end_);
    end_ = std::min(line_end + 1, bytes.size());
    if (nrrd && (line.empty() || line == "\r")) cut_short = false;

    const std::size_t separator = line.find_first_of(nrrd ? ":" : "=:");
    if (separator == std::string_view::npos || line.starts_with('#')) continue;
    if (nrrd && line.substr(separator).starts_with(":=")) continue;
    const std::string key = plain_key(line.substr(0, separator));
    const std::string_view value = trimmed(line.substr(separator + 1));
    const auto [field, added] = fields_.emplace(key, value);
    if (!added && field->second != value && key != "comment") {
      throw FileError(text("gives two values for ", excerpt(trimmed(line.substr(0, separator))), "; remove one"));
    }
    if (!nrrd && key == "elementdatafile") cut_short = false;
  }
  if (cut_short && end_ == max_header_bytes) {
    throw Unsupported(text("has a header longer than the limit of ", bytes_text(max_header_bytes)));
  }
  if (!cut_short) return;
  if (bytes.find('\n') == std::string::npos && std::count(bytes.begin(), bytes.end(), '\r') > 1) {
    throw FileError("ends its lines with CR alone; save it with LF or CRLF");
  }
  // A NRRD header that names its data file needs no empty line.
  if (!nrrd || !find("data file")) throw_short_header(end_);
  if (!bytes.ends_with('\n')) throw FileError("has no line break after its last field; add one");
}

std::optional<std::string> TextHeader::find(std::string_view key) const {
  const auto field = fields_.find(plain_key(key));
  return field == fields_.end() ? std::nullopt : std::optional(field->second);
}

std::string TextHeader::get(std::string_view key) const {
  const std::optional<std::string> value = find(key);
  if (!value || value->empty()) throw FileError(text("has no \"", key, "\" in its header; add it"));
  return *value;
}

std::vector<double> TextHeader::numbers(std::string_view key, std::size_t count) const {
  const std::string value = get(key);
  const std::optional<std::vector<double>> parsed = parse_numbers(value, " \t");
  if (!parsed || parsed->size() != count) {
    throw FileError(text("has ", excerpt(value), " as its \"", key, "\"; write ", counted(count, "number"),
                         " there, with a point for decimals"));
  }
  return *parsed;
}

std::vector<std::int64_t> TextHeader::integers(std::string_view key, std::size_t count) const {
  std::vector<std::int64_t> whole;
  for (const double number : numbers(key, count)) {
    if (number != std::floor(number) || std::abs(number) > 0x1p53) {
      throw FileError(text("has ", number, " in its \"", key, "\"; write a whole number there"));
    }
    whole.push_back(static_cast<std::int64_t>(number));
  }
  return whole;
}

std::filesystem::path TextHeader::data_file(const std::string& value) const {
  std::filesystem::path file = path_.parent_path() / value;
  const std::vector<std::string_view> words = split(value, " \t");
  const bool listed = !words.empty() && words.front() == "LIST";
  if (listed || (value.find('%') != std::string::npos && words.size() >= 4)) {
    throw_unsupported("spreads its voxels over several files (", excerpt(value), ")");
  }
  if (value == "-") throw_unsupported("takes its voxels from standard input");
  return file;
}

}  // namespace lamina::detail
