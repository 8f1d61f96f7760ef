#include "team_frame.hpp"

#include <array>
#include <cstring>

#include "lamina/detail/stopwatch.hpp"

namespace lamina::detail {
namespace {

// All members must cut a picture alike, whatever memory each has. A member whose slices do not fit on its GPU sends
// them again for each band, so bands are large.
constexpr std::int64_t most_band_partials = 1 << 21;
// A transport takes temporary copies of what it reduces.
constexpr std::size_t reduced_bytes_at_once = 2 << 20;

struct TeamBand {
  static constexpr int several = -1;

  int top = 0;
  int rows = 0;
  /// The one member whose slices its rays may meet, or `several`.
  int owner = several;
};

bool meets_share(const CastPlan& plan, int rank, int size) {
  const SliceRange own = slices_of_member(rank, size, plan.main().snapshot.extent().depth);
  return own.count > 0 && may_be_in_view(plan.cast, z_range_of(plan.main().placement(), own));
}

// Of the plan's rows. Unset if they show no slices, so that any member can draw them.
std::optional<int> owner_of_rows(const CastPlan& plan, int size) {
  std::optional<int> owner;
  for (int rank = 0; rank < size && owner != TeamBand::several; ++rank) {
    if (meets_share(plan, rank, size)) owner = owner ? TeamBand::several : rank;
  }
  return owner;
}

std::vector<TeamBand> cut_into_bands(CastPlan& plan, int size) {
  const auto [width, height] = plan.size;
  const auto most_rows = static_cast<int>(
      std::clamp<std::int64_t>(most_band_partials / partials_per_pixel(plan) / width, 1, max_band_rows));
  // The last member has slices, if any has.
  const int idle_owner = plan.main().snapshot.extent().depth > 0 ? size - 1 : TeamBand::several;
  std::vector<TeamBand> bands;
  for (int top = 0; top < height; top += plan.cast.height) {
    plan.cast.top = top;
    plan.cast.height = std::min({tile_side, most_rows, height - top});
    const int last_owner = bands.empty() ? TeamBand::several : bands.back().owner;
    const int owner = owner_of_rows(plan, size).value_or(last_owner == TeamBand::several ? idle_owner : last_owner);
    if (bands.empty() || owner != last_owner || bands.back().rows + plan.cast.height > most_rows)
      bands.push_back({top, 0, owner});
    bands.back().rows += plan.cast.height;
  }
  return bands;
}

template <ray::Merge Merge>
void merge_partials(const void* lower, void* higher, int count) {
  // A transport need not keep their alignment.
  for (std::size_t at = 0; at < count * sizeof(ray::Partial); at += sizeof(ray::Partial)) {
    ray::Partial pair[2];
    std::memcpy(static_cast<void*>(&pair[0]), static_cast<const std::byte*>(lower) + at, sizeof pair[0]);
    std::memcpy(static_cast<void*>(&pair[1]), static_cast<const std::byte*>(higher) + at, sizeof pair[1]);
    pair[1] = ray::merged(Merge, pair[0], pair[1]);
    std::memcpy(static_cast<std::byte*>(higher) + at, &pair[1], sizeof pair[1]);
  }
}

Team::Merge team_merge(ray::Merge merge) {
  if (merge == ray::Merge::over) return merge_partials<ray::Merge::over>;
  return merge == ray::Merge::sum ? merge_partials<ray::Merge::sum> : merge_partials<ray::Merge::best>;
}

// For words that all members but one leave at zero.
void merge_words(const void* lower, void* higher, int count) {
  const auto* from = static_cast<const std::byte*>(lower);
  auto* to = static_cast<std::byte*>(higher);
  for (std::size_t i = 0; i < count * sizeof(std::uint32_t); ++i) to[i] |= from[i];
}

template <class Item>
void reduce_in_pieces(Team& team, std::span<Item> items, Team::Merge merge) {
  constexpr std::size_t at_once = reduced_bytes_at_once / sizeof(Item);
  for (std::size_t first = 0; first < items.size(); first += at_once)
    team.reduce(&items[first], static_cast<int>(std::min(at_once, items.size() - first)), sizeof(Item), merge);
}

class TeamFrame {
 public:
  TeamFrame(CastPlan& plan, const RenderRequest& request, const TeamMember& member)
      : plan_(plan), request_(request), member_(member) {
    frame_->resize(plan, request.depth);
    frame_->base_report = {.backend = member.backend, .reason = member.reason};
  }

  [[nodiscard]] std::shared_ptr<HostFrame> draw() {
    Team& team = member_.team;
    const std::vector<TeamBand> bands = cut_into_bands(plan_, team.size());
    // First what needs no other member, so that none waits.
    for (const TeamBand& band : bands) {
      if (band.owner == team.rank()) frame_->copy_rows(*cast_band(band, {}), plan_, band.top, band.rows);
    }
    for (const TeamBand& band : bands) {
      if (band.owner == TeamBand::several) draw_together(band);
    }
    const Stopwatch gathering;
    std::array fell_back{fell_back_ ? 1.0 : 0.0};
    team.keep_largest(fell_back);
    if (fell_back[0] > 0 && frame_->base_report.backend == Backend::cuda)
      frame_->base_report.reason += "; but another member drew on its CPU";
    for (const TeamBand& band : bands) {
      if (band.owner > 0) gather_band(band);
    }
    frame_->times.cast_ms += gathering.ms();
    if (team.rank() > 0) {
      std::ranges::fill(frame_->packed, 0);
      std::ranges::fill(frame_->depths_mm, 0);
      std::ranges::fill(frame_->planes, ray::not_a_number);
    }
    return frame_;
  }

 private:
  [[nodiscard]] std::size_t first_pixel(int row) const { return static_cast<std::size_t>(row) * plan_.size.width; }

  void choose_rows(const TeamBand& band) {
    plan_.cast.top = band.top;
    plan_.cast.height = band.rows;
  }

  std::shared_ptr<FrameStorage> cast_band(const TeamBand& band, std::span<ray::Partial> partials) {
    choose_rows(band);
    std::shared_ptr<FrameStorage> drawn = member_.cast(partials);
    const FrameReport earlier = frame_->base_report;
    frame_->add_report_of(*drawn);
    // The report names a fall back to the CPU, even if later bands were drawn on the GPU.
    if (fell_back_) frame_->base_report = earlier;
    fell_back_ = frame_->base_report.backend != member_.backend;
    return drawn;
  }

  void draw_together(const TeamBand& band) {
    Team& team = member_.team;
    choose_rows(band);
    const std::size_t rays = ray::ray_count(plan_.cast);
    partials_.assign(rays * ray::partials_per_ray(plan_.cast), ray::no_partial());
    if (meets_share(plan_, team.rank(), team.size())) cast_band(band, partials_);

    const Stopwatch merging;
    // A transport may spin in `reduce`, on a core that a slower member needs.
    std::array nothing{0.0};
    team.keep_largest(nothing);
    for (int plane = 0; plane < ray::partials_per_ray(plan_.cast); ++plane) {
      reduce_in_pieces(team, std::span(partials_).subspan(plane * rays, rays),
                       team_merge(ray::merge_of(plan_.cast.method, plan_.volumes[plane].volume)));
    }
    if (team.rank() == 0) frame_->copy_rows(*member_.cpu.finish(request_, partials_), plan_, band.top, band.rows);
    frame_->times.cast_ms += merging.ms();
  }

  void gather_band(const TeamBand& band) {
    const auto gather = [&](auto& words, std::size_t plane) {
      reduce_in_pieces(
          member_.team,
          std::span(words).subspan(plane * frame_->packed.size() + first_pixel(band.top), first_pixel(band.rows)),
          merge_words);
    };
    gather(frame_->packed, 0);
    if (request_.depth) gather(frame_->depths_mm, 0);
    for (int plane = 0; plane < plan_.value_planes; ++plane) gather(frame_->planes, plane);
  }

  CastPlan& plan_;
  const RenderRequest& request_;
  const TeamMember& member_;
  std::shared_ptr<HostFrame> frame_ = std::make_shared<HostFrame>();
  std::vector<ray::Partial> partials_;
  bool fell_back_ = false;
};

}  // namespace

std::shared_ptr<FrameStorage> cast_with_team(CastPlan& plan, const RenderRequest& request, const TeamMember& member) {
  return TeamFrame(plan, request, member).draw();
}

}  // namespace lamina::detail
