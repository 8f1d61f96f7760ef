// Fuzzes the other parsers. The first byte chooses: "M" for a multipart body, "P" for a phantom's description, and any
// other for a folder of non-DICOM files. A body's first line is its content type, and a file's first line its name.
#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "description.hpp"
#include "dicom/parsing/file_layout.hpp"
#include "fuzz.hpp"
#include "loading.hpp"
#include "web/multipart.hpp"

namespace lamina::fuzz {
namespace {

namespace fs = std::filesystem;

std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

void read_multipart(std::string_view body) {
  const std::string_view type = take_line(body);
  const auto parts_by = [&](std::size_t piece_bytes) {
    std::vector<std::string> parts;
    succeeds([&] {
      detail::MultipartParser multipart(type);
      for (std::size_t at = 0; at < body.size(); at += piece_bytes) multipart.add(body.substr(at, piece_bytes));
      for (const auto& part : multipart.finish()) parts.push_back(*part);
    });
    return parts;
  };
  require(parts_by(body.size()) == parts_by(3), "the parts do not depend on how the body arrives");
}

class Folder {
 public:
  Folder() {
    std::string pattern = fs::temp_directory_path() / "lamina-fuzz-XXXXXX";
    require(mkdtemp(pattern.data()) != nullptr, "there is a temporary folder");
    path_ = pattern;
  }
  ~Folder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void read_folder(std::string_view input) {
  const Folder folder;
  for (std::string_view file : split_input(input)) {
    std::string name(take_line(file));
    std::replace(name.begin(), name.end(), '/', '_');
    if (!detail::is_dicom(file)) std::ofstream(folder.path() / name, std::ios::binary) << file;
  }
  succeeds([&] { load_all(Catalog::open(folder.path(), {.threads = 1, .confined = true})); });
}

}  // namespace

void headers(std::string_view input) {
  switch (take<char>(input)) {
    case 'M': read_multipart(input); break;
    case 'P': succeeds([&] { static_cast<void>(phantom::parse_description(input)); }); break;
    default: read_folder(input);
  }
}

}  // namespace lamina::fuzz
