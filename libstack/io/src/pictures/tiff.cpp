#include "pictures/tiff.hpp"

#include <algorithm>
#include <bit>

#include "input_limits.hpp"
#include "pictures/tiff_handle.hpp"
#include "pictures/tiff_notes.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

struct Page {
  std::uint64_t directory = 0;
  /// As `TiffHandle::plain_offset`.
  std::uint64_t plain_offset = 0;
};

struct TiffVolume {
  FileSource source;
  PictureShape shape;
  TiffNotes notes;
  bool is_swapped = false;
  std::vector<Page> pages;
  std::size_t other_pages = 0;
};

bool is_thumbnail(const TiffHandle& tiff) {
  return (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

TiffVolume list_pages(const FileSource& source, const InputFile& file) {
  TiffHandle tiff(file);
  const TiffNotes notes(tiff);
  while (is_thumbnail(tiff) && tiff.next_page()) {
  }
  TiffVolume volume{source, tiff.shape(), notes, tiff.is_big_endian() != (std::endian::native == std::endian::big)};
  const std::uint64_t page_bytes = volume.shape.row_bytes() * volume.shape.size.height;
  const auto add = [&](Page page, std::uint64_t count) {
    if (page.plain_offset > 0 &&
        (page.plain_offset > file.size() || (file.size() - page.plain_offset) / page_bytes < count)) {
      throw_short_pixels(volume.pages.size() * page_bytes + file.size() - std::min(file.size(), page.plain_offset),
                         (volume.pages.size() + count) * page_bytes);
    }
    for (std::uint64_t i = 0; i < count; ++i)
      volume.pages.push_back({page.directory, page.plain_offset + i * page_bytes});
  };
  // Past 4 GiB, ImageJ writes one directory, and all images in a row.
  const bool has_one_directory = tiff.is_last_page() && notes.images > 1 && tiff.plain_offset(volume.shape) > 0;
  do {
    if (!volume.pages.empty() && is_thumbnail(tiff)) continue;
    if (tiff.shape() != volume.shape) {
      ++volume.other_pages;
      continue;
    }
    add({tiff.page(), tiff.plain_offset(volume.shape)}, has_one_directory ? notes.images : 1);
    if (volume.pages.back().plain_offset == 0) tiff.check_extent();
    if (volume.pages.size() > max_frames) throw Unsupported(text("has more than the limit of ", max_frames, " pages"));
  } while (tiff.next_page());
  return volume;
}

PictureShape read_first_page(const InputFile& file, std::span<std::byte> samples) {
  TiffHandle tiff(file);
  const TiffNotes notes(tiff);
  while (is_thumbnail(tiff) && tiff.next_page()) {
  }
  const PictureShape shape = tiff.shape();
  if (wants_pixels(shape, samples)) tiff.read(shape, samples);
  return notes.complete(shape);
}

LoadResult load_pages(const TiffVolume& volume, const VolumeHeader& header, const LoadOptions& options, Work& work) {
  const auto page_at = [&](int z) { return volume.pages[volume.notes.page_of(z, options.frame)]; };
  const bool are_plain =
      std::all_of(volume.pages.begin(), volume.pages.end(), [](const Page& page) { return page.plain_offset > 0; });
  if (are_plain && !(volume.is_swapped && needs_swapping(header.type))) {
    if (const auto mapped = map_stack(header, options, volume.source, [&](int z) { return page_at(z).plain_offset; }))
      return {*mapped};
  }
  const InputFile file(volume.source);
  LoadResult result =
      fill_stack(header, work, are_plain && !volume.source.is_on_disk(), [&](int z, std::span<std::byte> samples) {
        const Page page = page_at(z);
        if (page.plain_offset > 0) {
          if (file.read(page.plain_offset, samples) < samples.size()) throw_changed();
          if (volume.is_swapped) swap_bytes(header.type, samples);
          return;
        }
        TiffHandle tiff(file);
        tiff.go_to(page.directory);
        if (tiff.shape() != volume.shape) throw_changed();
        tiff.read(volume.shape, samples);
      });
  file.verify();
  return result;
}

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  return head.starts_with("II*\0"sv) || head.starts_with("MM\0*"sv) || head.starts_with("II+\0"sv) ||
         head.starts_with("MM\0+"sv);
}

std::variant<Picture, Series> open_tiff(const FileSource& source, const InputFile& file) {
  TiffVolume volume = list_pages(source, file);
  TiffNotes& notes = volume.notes;
  const PictureShape shape = notes.complete(volume.shape);
  const std::int64_t pages = std::ssize(volume.pages);
  if (pages == 1 && notes.images <= 1) return Picture{source, "TIFF", read_first_page, shape};

  const std::int64_t frames = notes.channels * notes.times;
  if (notes.slices == 0) notes.slices = std::max<std::int64_t>(1, pages / frames);
  if (frames > pages || notes.slices * frames > pages || notes.images > pages ||
      (notes.slices * frames < pages && !notes.is_first_of_several)) {
    throw FileError(text("has ", counted(pages, "page"), " of one size, but describes ",
                         counted(std::max(notes.slices, notes.images / frames), "slice"), ", ",
                         counted(notes.channels, "channel"), " and ", counted(notes.times, "time"),
                         "; it is cut short, or only a part of its scan"));
  }
  VolumeHeader header = header_of_pictures("TIFF", shape, notes.slices, frames);
  if (notes.channels > 1)
    header.warnings.push_back(text("its ", notes.channels, " channels are frames, counted before time"));
  if (notes.is_first_of_several) header.warnings.emplace_back("this is the first of several images in its file");
  if (volume.other_pages > 0)
    header.warnings.push_back(
        text("this volume leaves out ", counted(volume.other_pages, "page"), " of another size or type"));
  Series series = describe_volume(header, source, source);
  series.load = [volume = std::move(volume), header](const LoadOptions& options, Work& work) {
    return load_pages(volume, header, options, work);
  };
  return series;
}

}  // namespace lamina::detail
