#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/source.hpp"

namespace lamina::detail {

/// The fields at the start of a NRRD or MetaImage file.
class TextHeader {
 public:
  enum class Dialect {
    nrrd,       ///< "key: value", up to the empty line after the last.
    metaimage,  ///< "Key = value", up to and including ElementDataFile.
  };

  /// Throws `FileError` if the file cannot be read, gives a field two values, or has a line that NRRD does not know.
  TextHeader(const FileSource& source, Dialect dialect);

  /// The value of a field. Keys match in any letter case, with or without their spaces.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  /// The value of a custom NRRD "key:=value" pair.
  [[nodiscard]] std::optional<std::string> custom_field(std::string_view key) const {
    return find(std::string(key) + ":=");
  }
  /// Throws `FileError` if the field is missing.
  [[nodiscard]] std::string get(std::string_view key) const;
  /// Throws `FileError` unless the field is `count` numbers.
  [[nodiscard]] std::vector<double> numbers(std::string_view key, std::size_t count) const;
  [[nodiscard]] std::vector<std::int64_t> integers(std::string_view key, std::size_t count) const;

  [[nodiscard]] const FileSource& source() const { return source_; }
  /// Where attached data begins.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  /// Whether this value of the data file field says that a list of file names follows.
  [[nodiscard]] static bool announces_list(std::string_view value);
  [[nodiscard]] const std::vector<std::string>& listed_files() const { return listed_files_; }
  /// The file of this name. Throws `Unsupported` if the header may not name it.
  [[nodiscard]] FileSource data_file(const std::string& name) const;

 private:
  bool read_fields(std::string_view bytes, Dialect dialect);
  void add_nrrd_line(std::string_view line);
  void add_field(std::string_view line, std::size_t separator);

  FileSource source_;
  std::vector<std::string> listed_files_;
  std::map<std::string, std::string> fields_;
  std::uint64_t end_ = 0;
};

}  // namespace lamina::detail
