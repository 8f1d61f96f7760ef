// What all stores share, and those in folders and zip archives.
#include "zarr/store.hpp"

#include <algorithm>

#include "files/input_file.hpp"
#include "files/zip_archive.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/workers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;

StoreReply read_store_file(const FileSource& source, const StoreRequest& request) {
  const InputFile file(source);
  const StoreRange range = request.range.value_or(StoreRange{0, file.size()});
  if (range.count > request.max_bytes)
    throw_damaged("has ", range.count, " bytes, where ", request.max_bytes, " is the most that it may have");
  return {file.bytes(range.offset.value_or(file.size() - std::min(file.size(), range.count)), range.count)};
}

class DiskStore : public ZarrStore {
 public:
  explicit DiskStore(const fs::path& folder) {
    std::error_code error;
    root_ = canonical(folder, error);
    if (error) throw FileError("cannot be read: " + error.message());
  }

 private:
  [[nodiscard]] std::optional<StoreReply> fetch(const StoreRequest& request) const override {
    fs::path path = root_;
    for (const fs::path& part : fs::path(request.key)) {
      std::error_code error;
      path /= part;
      const fs::file_status status = symlink_status(path, error);
      if (error == std::errc::no_such_file_or_directory) {
        // Otherwise a store that was moved or unmounted would be drawn as empty.
        if (!exists(root_, error)) throw FileError("is gone with the whole store; open it again");
        return std::nullopt;
      }
      if (!error && is_symlink(status)) path = canonical(path, error);
      if (error) throw FileError("cannot be read: " + error.message());
      if (is_symlink(status) && *path.lexically_relative(root_).begin() == "..")
        throw FileError("is reached through a link that leads out of the store; copy the store with cp -L");
    }
    return read_store_file({.path = path, .version = FileVersion::unchecked()}, request);
  }

  fs::path root_;
};

class ArchiveStore : public ZarrStore {
 public:
  explicit ArchiveStore(FileSource folder) : folder_(std::move(folder)) {}

 private:
  [[nodiscard]] std::optional<StoreReply> fetch(const StoreRequest& request) const override {
    const FileSource file{folder_.path / request.key, folder_.archive};
    return folder_.archive->contains(file.path) ? std::optional(read_store_file(file, request)) : std::nullopt;
  }

  FileSource folder_;
};

}  // namespace

bool is_store_key(std::string_view path) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '\\'; };
  const std::string enclosed = text("/", path, "/");
  return std::ranges::none_of(path, is_special) && enclosed.find("//") == std::string::npos &&
         enclosed.find("/../") == std::string::npos;
}

std::optional<StoreReply> ZarrStore::read(const StoreRequest& request) const {
  check_not_stopped(request.stop);
  if (!is_store_key(request.key))
    throw FileError(text("names the path ", quoted_text(request.key), ", which could lead out of the store"));
  try {
    return fetch(request);
  } catch (const FileError& error) {
    throw FileError(text("needs ", printable(request.key), ", which ", error.what()));
  }
}

void ZarrStore::for_each(std::size_t count, int threads, std::uint64_t /*bytes_each*/,
                         const std::function<void(std::size_t)>& body) const {
  parallel_for(count, body, threads);
}

std::shared_ptr<const ZarrStore> folder_store(const FileSource& folder) {
  if (folder.archive) return std::make_shared<const ArchiveStore>(folder);
  return std::make_shared<const DiskStore>(folder.path);
}

std::string_view bytes_in(std::string_view file, const StoreRange& range) {
  const std::uint64_t size = file.size();
  return file.substr(std::min(size, range.offset.value_or(size - std::min(size, range.count))), range.count);
}

}  // namespace lamina::detail
