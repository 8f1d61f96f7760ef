#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace lamina::detail {

/// Deflate cannot shrink anything by more than this.
inline constexpr std::uint64_t best_deflate_ratio = 1032;

/// Unpacks a deflate stream piece by piece.
class Inflater {
 public:
  /// `none` is a bare stream; `checked` has a zlib or gzip header and a checksum.
  enum class Wrapper { none, checked };
  /// Fills the start of a buffer with packed bytes and returns their count, which is 0 at the end.
  using Input = std::function<std::size_t(std::span<std::byte>)>;

  Inflater(Wrapper wrapper, Input input);
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// Returns how many bytes it filled, which is fewer than all only if the stream or the input ends.
  /// Throws `FileError` if the stream is damaged.
  [[nodiscard]] std::size_t read(std::span<std::byte> buffer);
  /// The stream has ended where it should, and any checksum was right.
  [[nodiscard]] bool complete() const { return complete_; }

 private:
  bool has_input();

  Wrapper wrapper_;
  Input input_;
  std::vector<std::byte> packed_;
  z_stream stream_{};
  bool complete_ = false;
};

}  // namespace lamina::detail
