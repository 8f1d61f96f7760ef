#include "scan.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <variant>

#include "dicom/grouping.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "lamina/detail/workers.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;
using Finding = std::variant<Refusal, DicomFile, Series>;

// Holds nearly every DICOM header, so that listing a folder reads no pixels.
constexpr std::size_t head_bytes = 32'768;
constexpr std::size_t max_files = 1'048'576;
// A DICOM file shows what it is only after this many bytes.
constexpr std::size_t dicom_signature_end = 132;

struct Signature {
  std::string_view bytes;
  const char* kind;
};

constexpr std::array<Signature, 9> other_formats{{{"PK\3\4", "a zip archive"},
                                                  {"\x1F\x8B", "a gzip archive of something other than NIfTI"},
                                                  {"II*\0"sv, "a TIFF image"},
                                                  {"MM\0*"sv, "a TIFF image"},
                                                  {"II+\0"sv, "a TIFF image"},
                                                  {"MM\0+"sv, "a TIFF image"},
                                                  {"\x89PNG", "a PNG image"},
                                                  {"\xFF\xD8\xFF", "a JPEG image"},
                                                  {"# vtk DataFile", "a VTK file"}}};

std::vector<fs::path> list_files(const fs::path& root, Findings& findings) {
  std::vector<fs::path> files;
  for (std::vector<fs::path> folders{root}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code ignored;  // Opening the file will give the cause.
      if (!entry->is_directory(ignored)) {
        files.push_back(entry->path());
      } else if (entry->is_symlink(ignored)) {
        findings.refusals.push_back({entry->path(), "is a link to a folder, which is not followed; open it by itself"});
      } else {
        folders.push_back(entry->path());
      }
      if (files.size() > max_files) throw Unsupported(text("holds more than the limit of ", max_files, " files"));
    }
    if (error) findings.refusals.push_back({folder, "cannot be read: " + error.message(), Refusal::Kind::damaged});
  }
  std::sort(files.begin(), files.end());
  return files;
}

DicomImage read_dicom_header(const InputFile& file, std::string_view head) {
  try {
    return read_dicom({head, file.size()}).image;
  } catch (const NeedsWholeFile&) {
    const std::string bytes = file.head(file.size());
    return read_dicom({bytes, bytes.size()}).image;
  }
}

Finding examine(const fs::path& path) {
  try {
    const InputFile file(path);
    const std::string head = file.head(head_bytes);
    if (head.empty()) throw_damaged("is empty");
    if (is_dicom(head)) return DicomFile{path, read_dicom_header(file, head)};
    if (is_nifti(head)) return open_nifti(path, head);
    if (is_nrrd(head)) return open_nrrd(path);
    if (is_metaimage(head)) return open_metaimage(path);
    for (const auto& [bytes, kind] : other_formats) {
      if (head.starts_with(bytes)) throw_unsupported("is ", kind);
    }
    if (head.size() < dicom_signature_end && head.front() == '\0') {
      throw_damaged("ends after ", counted(head.size(), "byte"), ", before any header");
    }
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
      return Refusal{path, "is UTF-16 text; if it is an image's header, save it as UTF-8"};
    }
    return Refusal{path, "is not a DICOM, NIfTI, NRRD or MetaImage file"};
  } catch (const Error& error) {
    return Refusal::of(path, error);
  }
}

// The data file of a detached header is no image by itself, but it is not skipped either.
void forget_data_files(Findings& findings) {
  std::set<fs::path> data_files;
  for (const Series& series : findings.series) data_files.insert(series.files.back().lexically_normal());
  std::erase_if(findings.refusals,
                [&](const Refusal& refusal) { return data_files.contains(refusal.path.lexically_normal()); });
}

}  // namespace

Findings scan(const fs::path& root, int threads) {
  Findings findings;
  std::error_code ignored;
  const std::vector<fs::path> files = is_directory(root, ignored) ? list_files(root, findings) : std::vector{root};
  std::vector<Finding> examined(files.size());
  parallel_for(
      files.size(), [&](std::size_t i) { examined[i] = examine(files[i]); }, threads);

  std::vector<DicomFile> dicom_files;
  for (Finding& finding : examined) {
    if (auto* refusal = std::get_if<Refusal>(&finding)) findings.refusals.push_back(std::move(*refusal));
    if (auto* file = std::get_if<DicomFile>(&finding)) dicom_files.push_back(std::move(*file));
    if (auto* series = std::get_if<Series>(&finding)) findings.series.push_back(std::move(*series));
  }
  forget_data_files(findings);
  group_dicom(std::move(dicom_files), findings);
  return findings;
}

}  // namespace lamina::detail
