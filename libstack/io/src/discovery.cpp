#include "discovery.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <variant>

#include "dicom/parsing/file_layout.hpp"
#include "dicom/series/grouping.hpp"
#include "files/listing.hpp"
#include "files/zip_archive.hpp"
#include "formats.hpp"
#include "input_limits.hpp"
#include "lamina/detail/workers.hpp"
#include "pictures/tiff/tiff.hpp"
#include "strings.hpp"
#include "zarr/ome_zarr.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;
using DicomPointer = std::shared_ptr<const DicomFile>;
using ArchiveMembers = std::vector<FileSource>;
// The folder of a Zarr store.
struct StoreFolder {
  FileSource source;
};
// What one file turned out to be. `std::monostate` is a file that was passed over.
using ProbeResult =
    std::variant<std::monostate, RefusedFile, DicomPointer, Picture, Series, OmeFile, ArchiveMembers, StoreFolder>;

// Most headers fit into this many bytes.
constexpr std::size_t head_bytes = 16'384;
// A DICOM file shows what it is only after this many bytes.
constexpr std::size_t dicom_signature_end = 132;

ArchiveMembers probe_archive(const FileSource& source) {
  // These are zip archives too, but hold no scans. The viewer on a patient's CD has hundreds of icons in them.
  static const std::set<std::string> others{".jar", ".war", ".apk", ".docx", ".xlsx", ".pptx",
                                            ".odt", ".ods", ".odp", ".epub", ".npz"};
  if (others.contains(lower_case(source.path.extension().string()))) throw NoImage("is not an image");
  ArchiveMembers members = list_archive(source);
  if (members.empty()) throw NoImage("is an empty zip archive");
  return members;
}

[[noreturn]] void throw_unknown_format(const fs::path& path, std::string_view head) {
  if (is_among(lower_case(path.extension().native()), ".czi|.lif|.nd2|.oib|.oif|.oir|.ims|.vsi")) {
    throw NoImage(
        "is in a microscope maker's own format, which Lamina does not read; convert it to OME-TIFF with Fiji, or to "
        "OME-Zarr with bioformats2raw");
  }
  if (head.starts_with("\x1F\x8B")) throw_unsupported("is a gzip archive of something other than NIfTI");
  if (head.size() < dicom_signature_end && head.front() == '\0')
    throw_damaged("ends after ", counted(head.size(), "byte"), ", before any header");
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))
    throw NoImage("is UTF-16 text; if it is an image's header, save it as UTF-8");
  throw NoImage("is not in an image format that Lamina knows");
}

ProbeResult probe_file(const FileSource& source) {
  if (is_zarr_metadata(source.path.filename())) return StoreFolder{{source.path.parent_path(), source.archive}};
  const InputFile file(source);
  std::string head = file.head(head_bytes);
  if (head.empty()) throw_damaged("is empty");
  if (is_dicom(head)) return read_dicom(source, file, std::move(head));
  if (is_zip(head)) return probe_archive(source);
  if (is_tiff(head)) return std::visit([](auto found) -> ProbeResult { return found; }, open_tiff(source, file));
  const auto picture = [&](std::string_view format, PictureReader read) {
    return Picture{source, format, read, read(file, {})};
  };
  if (head.starts_with("\x89PNG")) return picture("PNG", read_png);
  if (head.starts_with("\xFF\xD8\xFF")) return picture("JPEG", read_jpeg);
  if (is_bmp(head)) return picture("BMP", read_bmp);
  if (is_nifti(head)) return open_nifti(source, head);
  if (is_nrrd(head)) return open_nrrd(source);
  if (is_vtk(head)) return open_vtk(source, head);
  if (is_metaimage(head)) return open_metaimage(source);
  if (is_ome_xml(head)) return open_ome_companion(source, file);
  throw_unknown_format(source.path, head);
}

ProbeResult probe(const FileSource& source) {
  try {
    return probe_file(source);
  } catch (const Error& error) {
    return RefusedFile::of(source.path, error);
  }
}

std::vector<ProbeResult> probe_all(const std::vector<FileSource>& files, IoJob& job,
                                   ProbeResult (*probe_one)(const FileSource&) = probe) {
  std::vector<ProbeResult> probed(files.size());
  job.begin(Progress::Stage::listing, std::ssize(files));
  parallel_for(
      files.size(),
      [&](std::size_t i) {
        FileSource file = files[i];
        if (file.is_on_disk()) file.allowed_folder = job.allowed_folder;
        probed[i] = probe_one(file);
        job.advance();
      },
      job.threads);
  return probed;
}

// The data file of a detached header is no image by itself, but it is not skipped either.
void forget_data_files(DiscoveryResult& found) {
  std::set<fs::path> data_files;
  for (const Series& series : found.series) {
    for (const fs::path& file : series.files) data_files.insert(file.lexically_normal());
  }
  std::erase_if(found.refused,
                [&](const RefusedFile& refusal) { return data_files.contains(refusal.path.lexically_normal()); });
}

// Beside a scan, pictures are its previews, or the icons of a viewer.
void add_pictures(DiscoveryResult& scans, DiscoveryResult pictures) {
  const bool has_dicom = std::any_of(scans.series.begin(), scans.series.end(),
                                     [](const Series& one) { return one.info.format == "DICOM"; });
  const bool has_scans = !scans.series.empty();
  for (Series& series : pictures.series) {
    series.is_secondary = has_dicom || series.files.size() == 1;
    if (has_scans && series.files.size() == 1) {
      scans.refused.push_back({series.files.front(), "is a lone picture beside scans; open it by itself to see it"});
    } else {
      scans.series.push_back(std::move(series));
    }
  }
  scans.refused.insert(scans.refused.end(), pictures.refused.begin(), pictures.refused.end());
}

// Appends what the archives hold, and what the archives in those hold.
void probe_archive_members(std::vector<ProbeResult>& probed, IoJob& job) {
  std::size_t member_count = 0;
  for (std::size_t next = 0; next < probed.size();) {
    ArchiveMembers members;
    for (; next < probed.size(); ++next) {
      const auto* more = std::get_if<ArchiveMembers>(&probed[next]);
      if (more == nullptr) continue;
      member_count += more->size();
      if (member_count > max_files) throw Unsupported(text("holds more than the limit of ", max_files, " files"));
      members.insert(members.end(), more->begin(), more->end());
    }
    if (members.empty()) return;
    for (ProbeResult& result : probe_all(members, job)) probed.push_back(std::move(result));
  }
}

void add_store(const FileSource& folder, DiscoveryResult& found, IoJob& job) {
  const std::string failure = failure_of([&] {
    DiscoveryResult own = open_ome_zarr(folder_store(folder), folder.path, job);
    std::ranges::move(own.series, std::back_inserter(found.series));
    std::ranges::move(own.refused, std::back_inserter(found.refused));
  });
  if (!failure.empty()) found.refused.push_back({folder.path, failure, RefusedFile::Kind::damaged});
}

DiscoveryResult group_into_series(std::vector<ProbeResult> probed, IoJob& job) {
  probe_archive_members(probed, job);
  DiscoveryResult found;
  std::vector<DicomPointer> dicom_files;
  std::vector<Picture> pictures;
  std::vector<OmeFile> ome_files;
  for (ProbeResult& result : probed) {
    if (auto* refusal = std::get_if<RefusedFile>(&result)) found.refused.push_back(std::move(*refusal));
    if (auto* file = std::get_if<DicomPointer>(&result); file != nullptr && *file) dicom_files.push_back(*file);
    if (auto* picture = std::get_if<Picture>(&result)) pictures.push_back(std::move(*picture));
    if (auto* series = std::get_if<Series>(&result)) found.series.push_back(std::move(*series));
    if (auto* file = std::get_if<OmeFile>(&result)) ome_files.push_back(std::move(*file));
    if (auto* store = std::get_if<StoreFolder>(&result)) add_store(store->source, found, job);
  }
  group_ome(ome_files, found, pictures, job);
  forget_data_files(found);
  group_dicom(dicom_files, found);
  DiscoveryResult of_pictures;
  group_pictures(std::move(pictures), of_pictures);
  add_pictures(found, std::move(of_pictures));
  return found;
}

bool may_be_picture(const ProbeResult& result) {
  const auto* ome = std::get_if<OmeFile>(&result);
  return ome != nullptr ? ome->has_one_page() : std::holds_alternative<Picture>(result);
}

// Of the files beside a DICOM file, only other DICOM matters.
ProbeResult probe_if_dicom(const FileSource& source) {
  bool matters = false;
  failure_of([&] { matters = is_dicom(InputFile(source).head(dicom_signature_end)); });
  return matters ? probe(source) : ProbeResult();
}

std::vector<ProbeResult> probe_siblings(const fs::path& path, const ProbeResult& own, IoJob& job) {
  DiscoveryResult ignored;
  std::vector<FileSource> files = list_folder(path.parent_path(), false, job, ignored);
  std::erase_if(files, [&](const FileSource& file) { return file.path.filename() == path.filename(); });
  const auto* dicom = std::get_if<DicomPointer>(&own);
  if (dicom == nullptr) {
    std::erase_if(files, [&](const FileSource& file) {
      return name_pattern(file.path) != name_pattern(path) || file.path.stem() == path.stem();
    });
  }
  std::vector<ProbeResult> probed = probe_all(files, job, dicom != nullptr ? probe_if_dicom : probe);
  // A damaged file may be of the series too.
  std::erase_if(probed, [&](const ProbeResult& result) {
    if (const auto* refusal = std::get_if<RefusedFile>(&result)) return refusal->kind != RefusedFile::Kind::damaged;
    const auto* other = std::get_if<DicomPointer>(&result);
    if (dicom == nullptr) return !may_be_picture(result);
    return other == nullptr || !*other || !may_share_series(**other, **dicom);
  });
  return probed;
}

DiscoveryResult discover_from_file(const fs::path& path, IoJob& job) {
  std::vector<ProbeResult> probed = probe_all({{path}}, job);
  const auto* dicom = std::get_if<DicomPointer>(&probed.front());
  // A DICOMDIR stands for its folder.
  if (dicom != nullptr && !*dicom) return discover(path.parent_path(), job);
  const bool has_siblings = dicom != nullptr ? !(*dicom)->segment_threshold : may_be_picture(probed.front());
  // An OME file finds its own relatives, and may describe images that are wholly in those.
  if (!has_siblings && !std::holds_alternative<OmeFile>(probed.front()))
    return group_into_series(std::move(probed), job);

  if (has_siblings) {
    for (ProbeResult& result : probe_siblings(path, probed.front(), job)) probed.push_back(std::move(result));
  }
  DiscoveryResult found = group_into_series(std::move(probed), job);
  std::erase_if(found.series, [&](const Series& series) {
    return std::ranges::none_of(series.files, [&](const fs::path& file) { return file.filename() == path.filename(); });
  });
  return found;
}

}  // namespace

DiscoveryResult discover(const std::vector<FileSource>& files, IoJob& job) {
  return group_into_series(probe_all(files, job), job);
}

DiscoveryResult discover(const fs::path& root, IoJob& job) {
  std::error_code ignored;
  if (!is_directory(root, ignored)) return discover_from_file(root, job);
  DiscoveryResult unlisted;
  DiscoveryResult found = discover(list_folder(root, true, job, unlisted), job);
  found.refused.insert(found.refused.end(), unlisted.refused.begin(), unlisted.refused.end());
  return found;
}

}  // namespace lamina::detail
