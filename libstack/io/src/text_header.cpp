#include "text_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "input_file.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Diffusion scans and segmentations list thousands of fields.
constexpr std::size_t max_header_bytes = 4U << 20U;
// NrrdIO quotes a line that it cannot read into a buffer of 1,025 bytes, and does not check that it fits.
constexpr std::size_t max_nrrd_line_bytes = 768;

std::string plain_key(std::string_view key) {
  std::string plain = lower_case(trimmed(key));
  std::erase(plain, ' ');
  return plain;
}

// Where the next field is, if only empty lines and comments come before it. Voxels never spell one of these keys, so an
// empty line ahead of one is a slip, and not the header's end.
std::optional<std::size_t> next_nrrd_field(std::string_view bytes, std::size_t begin) {
  constexpr std::array keys{"type",     "dimension", "sizes",      "encoding",    "endian",          "kinds",
                            "spacings", "units",     "datafile",   "byteskip",    "lineskip",        "content",
                            "space",    "axismins",  "spaceunits", "spaceorigin", "spacedirections", "spacedimension"};
  constexpr std::size_t longest_key = 64;
  while (begin < bytes.size()) {
    const std::size_t end = std::min(bytes.find('\n', begin), bytes.size());
    const std::string_view line = trimmed(bytes.substr(begin, end - begin));
    if (!line.empty() && !line.starts_with('#')) {
      const std::size_t colon = line.find(':');
      if (colon > longest_key) break;
      if (std::find(keys.begin(), keys.end(), plain_key(line.substr(0, colon))) == keys.end()) break;
      return begin;
    }
    begin = end + 1;
  }
  return std::nullopt;
}

}  // namespace

TextHeader::TextHeader(const FileSource& source, Dialect dialect) : source_(source) {
  const std::string bytes = InputFile(source).head(max_header_bytes);
  end_ = bytes.size() - without_byte_order_mark(bytes).size();
  bool cut_short = true;
  while (end_ < bytes.size() && cut_short) {
    const std::size_t line_end = std::min(bytes.find('\n', end_), bytes.size());
    const std::string_view line = std::string_view(bytes).substr(end_, line_end - end_);
    end_ = std::min(line_end + 1, bytes.size());
    if (dialect == Dialect::metaimage || !trimmed(line).empty()) {
      add_line(trimmed(line), dialect);
      cut_short = dialect == Dialect::nrrd || !find("ElementDataFile");
    } else if (const std::optional<std::size_t> field = next_nrrd_field(bytes, end_)) {
      end_ = *field;
    } else {
      cut_short = false;
    }
  }
  if (cut_short && end_ == max_header_bytes) {
    throw Unsupported(text("has a header longer than the limit of ", bytes_text(max_header_bytes)));
  }
  if (!cut_short) return;
  if (bytes.find('\n') == std::string::npos && std::count(bytes.begin(), bytes.end(), '\r') > 1) {
    throw FileError("ends its lines with CR alone; save it with LF or CRLF");
  }
  // A NRRD header that names its data file needs no empty line.
  if (dialect != Dialect::nrrd || !find("data file")) throw_short_header(end_);
}

void TextHeader::add_line(std::string_view line, Dialect dialect) {
  const bool nrrd = dialect == Dialect::nrrd;
  if (line.empty() || line.starts_with('#')) return;
  const std::size_t separator = line.find_first_of(nrrd ? ":" : "=:");
  if (separator == std::string_view::npos) {
    lines_.emplace_back(line);
    return;
  }
  if (nrrd && line.substr(separator).starts_with(":=")) {
    fields_[plain_key(line.substr(0, separator)) + ":="] = trimmed(line.substr(separator + 2));
    return;
  }

  const std::string_view name = trimmed(line.substr(0, separator));
  const std::string_view value = trimmed(line.substr(separator + 1));
  const std::string key = plain_key(name);
  const auto [field, added] = fields_.emplace(key, value);
  if (added) {
    lines_.push_back(text(name, ": ", value));
  } else if (field->second != value && key != "comment") {
    throw FileError(text("gives two values for ", excerpt(name), "; remove one"));
  }
}

std::string TextHeader::tidy_nrrd(std::initializer_list<std::string_view> left_out) const {
  std::string header;
  for (const std::string& line : lines_) {
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos && !header.empty()) {
      throw FileError(text("has the line ", excerpt(line), " in its header; write it as \"key: value\""));
    }
    const std::string key = plain_key(line.substr(0, colon));
    const auto names_it = [&](std::string_view name) { return plain_key(name) == key; };
    const bool is_prose = key == "content" || key == "labels";
    if (is_prose || std::any_of(left_out.begin(), left_out.end(), names_it)) continue;
    if (line.size() > max_nrrd_line_bytes) {
      throw Unsupported(
          text("has the line ", excerpt(line), ", longer than the limit of ", max_nrrd_line_bytes, " bytes"));
    }
    // NrrdIO ends a line at either, and would then see fields that were never checked.
    if (line.find_first_of(std::string_view("\r\0", 2)) != std::string::npos)
      throw_damaged("has a control character in the line ", excerpt(line));
    header += line + "\n";
  }
  return header + "\n";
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

FileSource TextHeader::data_file(const std::string& value) const {
  const std::vector<std::string_view> words = split(value, " \t");
  const bool listed = !words.empty() && words.front() == "LIST";
  if (listed || (value.find('%') != std::string::npos && words.size() >= 4)) {
    throw_unsupported("spreads its voxels over several files (", excerpt(value), ")");
  }
  if (value == "-") throw_unsupported("takes its voxels from standard input");
  FileSource file = source_.beside(value);
  if (source_.confines) {
    std::error_code error;
    const std::filesystem::path place = weakly_canonical(file.path, error).lexically_relative(*source_.confines);
    if (error || place.empty() || *place.begin() == "..")
      throw_unsupported("takes its voxels from outside the opened folder (", excerpt(value), ")");
  }
  return file;
}

}  // namespace lamina::detail
