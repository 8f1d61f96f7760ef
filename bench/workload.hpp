#pragma once

#include <cstdint>
#include <optional>

#include "lamina/stack.hpp"

namespace lamina::bench {

enum class Content : std::uint8_t { scan, noise };
enum class MemoryKind : std::uint8_t { pageable, registered, pinned };

[[nodiscard]] std::string_view to_string(MemoryKind kind);
[[nodiscard]] std::string_view to_string(Content content);
[[nodiscard]] MemoryKind parse_memory_kind(std::string_view name);
[[nodiscard]] Content parse_content(std::string_view name);

/// A stack to measure with. The default is the reference stack, if the scan has 512 x 512 slices.
struct Workload {
  Extent extent{512, 512, 500};
  /// Unset, the scan's.
  std::optional<VoxelType> type;
  Content content = Content::scan;

  bool operator==(const Workload&) const = default;
};

/// The middle 160 slices of `scan`, mirrored back and forth along each axis or cropped about their middle to fill the
/// workload's extent. Each slice is its own `malloc`, made in shuffled order, unless `storage` is given.
[[nodiscard]] Stack make_stack(const Stack& scan, const Workload& workload, const std::optional<Storage>& storage = {});

[[nodiscard]] std::size_t slice_bytes(const Stack& stack);

}  // namespace lamina::bench
