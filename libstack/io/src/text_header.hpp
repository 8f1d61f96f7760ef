#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source.hpp"

namespace lamina::detail {

[[nodiscard]] inline std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// The lines at the start of a NRRD or MetaImage file. ITK takes "1,5" for 1 and allocates whatever a header asks for,
/// so the fields are looked at before it gets them.
class TextHeader {
 public:
  enum class Dialect {
    nrrd,       ///< "key: value", up to the empty line after the last.
    metaimage,  ///< "Key = value", up to and including ElementDataFile.
  };

  /// Throws `FileError` if the file cannot be read or gives a field two values.
  TextHeader(const FileSource& source, Dialect dialect);

  /// The value of a field. Keys match in any letter case, with or without their spaces.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// The same for a NRRD writer's own "key:=value".
  [[nodiscard]] std::optional<std::string> note(std::string_view key) const { return find(std::string(key) + ":="); }
  /// Throws `FileError` if the field is missing.
  [[nodiscard]] std::string get(std::string_view key) const;
  /// Throws `FileError` unless the field is `count` numbers.
  [[nodiscard]] std::vector<double> numbers(std::string_view key, std::size_t count) const;
  [[nodiscard]] std::vector<std::int64_t> integers(std::string_view key, std::size_t count) const;

  /// A NRRD header as its standard wants it, whatever an editor did to the white space: the first line, each field that
  /// is neither `left_out` nor mere prose, and the empty line. Throws `FileError` for a line that is no field, and
  /// `Unsupported` for one that is too long.
  [[nodiscard]] std::string tidy_nrrd(std::initializer_list<std::string_view> left_out) const;

  /// Where attached data begins.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  /// The file that a field's value names. Throws `Unsupported` for a list or a pattern of files.
  [[nodiscard]] FileSource data_file(const std::string& value) const;

 private:
  void add_line(std::string_view line, Dialect dialect);

  FileSource source_;
  std::vector<std::string> lines_;  // tidy and in order, without comments and repeats
  std::map<std::string, std::string> fields_;
  std::uint64_t end_ = 0;
};

}  // namespace lamina::detail
