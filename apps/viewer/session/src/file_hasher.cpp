#include "lamina/detail/file_hasher.hpp"

#include <isa-l/crc.h>
#include <zip.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/checksum.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t block_bytes = 8 << 10;
// Each series of a folder is hashed before the first picture, so this is small.
constexpr std::uint64_t max_whole_bytes = 4 << 20;
// Of a series that is too large to read whole.
constexpr std::uint64_t max_sampled_blocks = 512;
constexpr std::size_t max_sampled_files = 256;
// A gzip file ends with the CRC of all that it holds, so a few blocks are as good as all.
constexpr std::uint64_t max_gzip_blocks = 16;
constexpr std::size_t max_store_chunks = 8;
constexpr int max_store_depth = 12;

[[noreturn]] void throw_unreadable() { throw std::system_error(std::make_error_code(std::errc::io_error)); }

template <class Item>
std::vector<Item> evenly_spread(const std::vector<Item>& items, std::size_t most) {
  const std::size_t count = std::min(items.size(), most);
  std::vector<Item> chosen;
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(items[(2 * i + 1) * items.size() / (2 * count)]);
  return chosen;
}

// Some files from the middle of a store's first array. Labels that are added to the store later do not change them.
std::vector<fs::path> store_chunks(fs::path folder) {
  for (int depth = 0;; ++depth) {
    std::vector<fs::path> folders;
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
      if (entry.is_directory() && entry.path().filename() != "labels") folders.push_back(entry.path());
    }
    std::ranges::sort(folders);
    std::ranges::sort(files);
    if (folders.empty() || depth == max_store_depth) return evenly_spread(files, max_store_chunks);
    folder = folders[depth == 0 ? 0 : folders.size() / 2];
  }
}

}  // namespace

FileHasher::File FileHasher::locate(const fs::path& path) {
  std::error_code ignored;
  fs::path outer = path;
  while (outer.has_relative_path() && !exists(outer, ignored)) outer = outer.parent_path();
  if (!is_regular_file(outer)) throw_unreadable();
  if (outer == path) return {path, file_size(path)};

  std::shared_ptr<zip>& archive = archives_[outer];
  if (zip* opened = archive ? nullptr : zip_open(outer.c_str(), ZIP_RDONLY, nullptr))
    archive.reset(opened, zip_discard);
  zip_stat_t member;
  if (archive && zip_stat(archive.get(), path.lexically_relative(outer).c_str(), 0, &member) == 0)
    return {path, member.size, archive.get(), member.index, member.crc, member.comp_method == ZIP_CM_STORE};
  return {.path = outer, .size = file_size(outer), .is_whole_archive = true};
}

std::uint32_t FileHasher::crc_of(const File& file, std::uint64_t max_blocks) {
  if (file.path.extension() == ".gz") max_blocks = std::min(max_blocks, max_gzip_blocks);
  const std::uint64_t all_blocks = (file.size + block_bytes - 1) / block_bytes;
  const std::uint64_t count = std::min(all_blocks, max_blocks);
  if (file.archive != nullptr && count == all_blocks) return file.member_crc;

  // Without this flag, libzip checks the CRC as it reads, and older versions then refuse to seek.
  const zip_flags_t flags = file.is_stored ? ZIP_FL_COMPRESSED : 0;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      file.archive != nullptr ? zip_fopen_index(file.archive, file.member, flags) : nullptr, zip_fclose);
  std::ifstream stream;
  if (file.archive == nullptr) stream.open(file.path, std::ios::binary);
  std::vector<unsigned char> block(block_bytes);
  std::uint64_t position = 0;
  const auto read_up_to = [&](std::uint64_t end) {
    check_not_stopped(stop_);
    const auto bytes = static_cast<std::int64_t>(std::min(end - position, block_bytes));
    const bool is_read = member ? zip_fread(member.get(), block.data(), bytes) == bytes
                                : stream.read(reinterpret_cast<char*>(block.data()), bytes).good();
    if (!is_read) throw_unreadable();
    position += bytes;
    return bytes;
  };
  const auto move_to = [&](std::uint64_t offset) {
    if (position == offset) return;
    if (!member) {
      stream.seekg(static_cast<std::streamoff>(offset));
    } else if (!file.is_stored) {
      // A compressed member cannot seek.
      while (position < offset) read_up_to(offset);
    } else if (zip_fseek(member.get(), static_cast<zip_int64_t>(offset), SEEK_SET) != 0) {
      throw_unreadable();
    }
    position = offset;
  };
  std::uint32_t crc = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t offset = count == all_blocks ? i * block_bytes : (file.size - block_bytes) * i / (count - 1);
    move_to(offset);
    const std::int64_t bytes = read_up_to(file.size);
    crc = crc32_gzip_refl(crc, block.data(), bytes);
  }
  return crc;
}

std::string FileHasher::hash_contents(std::span<const fs::path> paths, bool may_sample) {
  const bool is_store = paths.size() == 1 && is_directory(paths.front());
  if (is_store && !may_sample) throw_unreadable();
  std::vector<File> files;
  for (const fs::path& path : is_store ? store_chunks(paths.front()) : std::vector(paths.begin(), paths.end())) {
    File file = locate(path);
    if (files.empty() || files.back().path != file.path) files.push_back(std::move(file));
  }
  if (files.empty()) throw_unreadable();
  std::uint64_t bytes = 0;
  for (const File& file : files) bytes += file.size;
  const bool is_sampled = may_sample && (is_store || bytes > max_whole_bytes);
  if (is_sampled) files = evenly_spread(files, max_sampled_files);
  Checksum sum;
  sum.add(static_cast<std::int64_t>(bytes));
  for (const File& file : files) sum.add(crc_of(file, is_sampled ? max_sampled_blocks / files.size() : UINT64_MAX));
  return sum.hex().substr(std::ranges::any_of(files, &File::is_whole_archive) ? contents_hash_digits / 2 : 0);
}

std::string FileHasher::hash_or_paths(std::span<const fs::path> files, bool may_sample) {
  std::string& known = known_[{{files.begin(), files.end()}, may_sample}];
  if (!known.empty()) return known;
  try {
    return known = hash_contents(files, may_sample);
  } catch (const std::system_error&) {
    // If a file is damaged or gone, loading the series says so.
    Checksum sum;
    for (const fs::path& file : files) sum.add(file.native());
    return known = sum.hex().substr(contents_hash_digits / 2);
  }
}

}  // namespace lamina::detail
