#include <barrier>
#include <cstring>
#include <random>
#include <thread>

#include "render/pictures.hpp"

namespace lamina::test {
namespace {

constexpr Extent swirl_extent{40, 36, 90};

double swirl_at(Vec3 p) {
  return std::max(0.0, 200 * std::cos(p.x / 5) * std::cos(p.y / 4 + p.z / 9) * std::cos(p.z / 6));
}

Stack swirl(VoxelType type, bool is_uneven) {
  Geometry geometry = centred(swirl_extent);
  for (int z = 0; is_uneven && z < swirl_extent.depth; ++z)
    geometry.slice_positions_mm.push_back({-19.5, -25 + 0.2 * z, z < 30 ? 0.4 * z - 30 : z - 48.0 + (z > 60 ? 9 : 0)});
  return stack_of(type, swirl_extent, geometry, swirl_at);
}

// Every mode but `cinematic`, from the six sides, from inside and from anywhere.
std::vector<Scene> slab_scenes() {
  const Scene base{.size = {24, 32},
                   .transfer_function = {{{20, 0}, {90, 0.05}, {190, 0.6}}, {{20, {1, 0, 0}}, {190, {0, 1, 1}}}},
                   .window = Window{220, 110},
                   .isosurface = {90},
                   .background = std::nullopt};
  std::vector<Scene> scenes;
  std::mt19937 random(8);
  std::uniform_real_distribution<double> angle(-90, 90);
  // One after the other, since compilers evaluate arguments in different orders.
  const auto turn = [&](Camera& camera) {
    const double elevation = angle(random);
    camera.orbit(angle(random), elevation);
  };
  for (const Mode mode : {Mode::composite, Mode::mip}) {
    for (int i = 0; i < 8; ++i) {
      Scene& scene = scenes.emplace_back(base);
      scene.mode = mode;
      scene.camera.look_from(static_cast<View>(i % 6));
      if (i == 1) scene.camera.projection = Projection::orthographic;
      if (i == 6) scene.camera = {.distance_mm = 2, .field_of_view_deg = 120};
      if (i == 7) turn(scene.camera);
    }
  }
  for (const Mode mode : {Mode::minip, Mode::mean, Mode::iso, Mode::slice, Mode::slice, Mode::composite}) {
    Scene& scene = scenes.emplace_back(base);
    scene.mode = mode;
    turn(scene.camera);
    if (mode == Mode::minip) scene.window = {220, 50};
    if (scenes.size() % 2 == 0) scene.slab = {12, Mode::mean};
  }
  scenes.back().supersampling = 2;
  scenes.back().step_mm = 2.5;
  scenes.back().clip_planes = {{{0, 0, 5}, {0.2, 0, -1}}};
  return scenes;
}

void expect_alike(const Frame& parts, const Frame& whole, const Scene& scene) {
  ASSERT_GT(lit_pixels(whole), 20);
  EXPECT_GE(psnr_db(parts, whole), 50) << to_json(scene);
  EXPECT_LE(largest_difference(parts, whole), scene.mode == Mode::mip ? 0 : 3) << to_json(scene);
}

class Streaming : public OnEachDevice {
 protected:
  void TearDown() override {
    if (!IsSkipped()) MemoryPool(device()).set_budget(std::nullopt);
  }
  [[nodiscard]] Renderer make(std::optional<std::size_t> bytes, Backend backend = Backend::cuda) const {
    MemoryPool(device()).set_budget(std::nullopt);
    return Renderer({.backend = backend, .device = device(), .gpu_memory_bytes = bytes});
  }
  // The stack whole, with the GPU's memory given back.
  [[nodiscard]] Frame resident(const Stack& stack, const Scene& scene, const FrameOptions& options = {}) const {
    Frame frame = make(std::nullopt).render(stack, scene, options);
    EXPECT_EQ(frame.report().slabs, 0);
    return frame;
  }

  static constexpr std::size_t budget = 160 << 10;
};

TEST_P(Streaming, GivesTheResidentPictureWithinTheBudget) {
  for (const auto& [type, is_uneven] :
       {std::pair(VoxelType::int16, false), {VoxelType::uint16, true}, {VoxelType::rgb8, false}}) {
    const Stack stack = swirl(type, is_uneven);
    for (const Scene& scene : slab_scenes()) {
      // A long step reads over 30 of the thin slices at once, and two slabs of that many are the least that can work.
      const std::size_t allowed =
          (is_uneven && scene.step_mm ? budget * 3 / 2 : budget) * detail::texel_bytes(type) / 2;
      if (type == VoxelType::rgb8 && scene.camera.direction.y == 0) continue;
      const Frame whole = resident(stack, scene);
      const Renderer renderer = make(allowed);
      std::int64_t held = 0;
      const auto watch = MemoryPool(device()).on_change([&](const MemoryChange& change) {
        if (change.purpose > MemoryPurpose::tables) return;
        EXPECT_LE(held += change.live_bytes + change.cached_bytes, static_cast<std::int64_t>(allowed));
      });
      const Frame parts = renderer.render(stack, scene);
      EXPECT_GE(parts.report().slabs, 2);
      expect_alike(parts, whole, scene);
    }
  }
}

TEST_P(Streaming, KeepsLayersAndDepthAcrossSlabsAndBands) {
  const Stack stack = swirl(VoxelType::int16, false);
  const auto coarse = [](const std::function<double(Vec3)>& value) {
    return stack_of(VoxelType::uint8, {10, 9, 22}, centred({10, 9, 22}, 4), value);
  };
  const FrameOptions options{
      {coarse([](Vec3 p) { return p.y + 0.3 * p.z > -5; }), coarse([](Vec3 p) { return length(p) < 10; }),
       coarse([](Vec3 p) { return p.x > 8 ? 100 : 0; })},
      true};
  for (const Mode mode : {Mode::composite, Mode::mip}) {
    Scene scene = slab_scenes()[7];
    scene.mode = mode;
    scene.size = {60, 64};
    const Frame whole = resident(stack, scene, options);
    const Frame parts = make(260 << 10).render(stack, scene, options);
    expect_alike(parts, whole, scene);
    int apart = 0;
    for (std::size_t i = 0; i < whole.depth().size(); ++i)
      apart += std::abs(parts.depth()[i] - whole.depth()[i]) > 0.01F ? 1 : 0;
    EXPECT_LE(apart, 5);
  }
}

TEST_P(Streaming, SendsNoSlabThatIsEmptyCutAwayOrOutOfView) {
  const Stack stack =
      stack_of(VoxelType::int16, swirl_extent, centred(swirl_extent), [](Vec3 p) { return p.z > 25 ? 100 : 0; });
  const Renderer renderer = make(budget);
  const auto slices_sent = [&](const Scene& scene) {
    return renderer.render(stack, scene).report().upload.value_or(UploadReport{}).slices;
  };
  Scene scene = plain_scene({{-1, 0.01}});
  const int all = slices_sent(scene);
  EXPECT_GT(all, swirl_extent.depth);
  EXPECT_LT(slices_sent(plain_scene({{50, 0}, {60, 1}})), all / 2);
  EXPECT_EQ(slices_sent(plain_scene({{500, 0}, {600, 1}})), 0);
  scene.crop = {{-9, -9, -40}, {9, 9, -35}};
  EXPECT_LT(slices_sent(scene), all / 2);
  scene.crop.reset();
  scene.camera.zoom = 20;
  EXPECT_LT(slices_sent(scene), all / 2);
  EXPECT_NEAR(middle_alpha(renderer.render(stack, scene)), 1 - std::pow(0.99, swirl_extent.height), one_level);
}

TEST_P(Streaming, PassesMoreSlicesThanATextureCanHave) {
  const Stack stack = constant_stack(VoxelType::uint8, {2, 2, 20'000}, {.spacing_mm = {1, 1, 0.001}}, 100);
  Scene scene = plain_scene({{0, 0.1}}, {3, 3});
  scene.camera.look_from(View::superior);
  scene.step_mm = 0.05;
  const Frame frame = make(std::nullopt).render(stack, scene);
  EXPECT_EQ(frame.report().slabs, 2);
  EXPECT_NEAR(middle_alpha(frame), 1 - std::pow(0.9, 20), one_level);
}

TEST_P(Streaming, AMovingCameraGetsAReducedCopyOrTheWholeOfACropThatFits) {
  const Stack fog = constant_stack(VoxelType::int16, swirl_extent, centred(swirl_extent), 100);
  const Renderer renderer = make(budget, Backend::automatic);
  Scene scene = plain_scene({{50, 0}, {50, 0.02}});
  const Frame reduced = renderer.render(fog, scene, {.may_reduce = true});
  EXPECT_EQ(reduced.report().reduction, 2);
  EXPECT_NEAR(middle_alpha(reduced), 1 - std::pow(0.98, swirl_extent.height), one_level);
  EXPECT_EQ(renderer.render(fog, scene, {.may_reduce = true}).report().upload->bytes_in, 0U);
  scene.mode = Mode::cinematic;
  scene.cinematic.samples = 1;
  EXPECT_THAT(renderer.render(fog, scene).report().warnings,
              testing::ElementsAre(testing::HasSubstr("one voxel in 2")));
  scene.mode = Mode::slice;
  const FrameReport slice = renderer.render(fog, scene, {.may_reduce = true}).report();
  EXPECT_EQ(std::pair(slice.backend, slice.reduction), std::pair(Backend::cpu, 1));

  for (const bool is_uneven : {false, true}) {
    const Stack stack = swirl(VoxelType::int16, is_uneven);
    scene = slab_scenes()[15];
    scene.crop = {{-8, -9, -10}, {7, 4, 2}};
    scene.camera.zoom = 4;
    const Frame whole = resident(stack, scene);
    const Frame cropped = make(budget).render(stack, scene, {.may_reduce = true});
    EXPECT_EQ(std::pair(cropped.report().reduction, cropped.report().slabs), std::pair(1, 0));
    // Its samples lie elsewhere along each ray.
    EXPECT_GE(psnr_db(cropped, whole), 45);
  }
}

LAMINA_ON_EACH_DEVICE(Streaming);

// Threads that stand for processes.
class Members {
 public:
  explicit Members(int count) : shown_(count), meeting_(count) {}

  void run(const std::function<void(const std::shared_ptr<Team>&)>& work) {
    std::vector<std::jthread> threads(shown_.size());
    for (int rank = 0; rank < std::ssize(shown_); ++rank)
      threads[rank] = std::jthread(work, std::make_shared<Member>(*this, rank));
  }

 private:
  struct Member final : Team {
    Member(Members& of, int its_rank) : all(of), own_rank(its_rank) {}
    [[nodiscard]] int rank() const override { return own_rank; }
    [[nodiscard]] int size() const override { return static_cast<int>(all.shown_.size()); }

    void keep_largest(std::span<double> numbers) override {
      with_all(numbers.data(), numbers.size_bytes(), [&](const void* other, void* own) {
        for (std::size_t i = 0; i < numbers.size(); ++i)
          static_cast<double*>(own)[i] = std::max(static_cast<double*>(own)[i], static_cast<const double*>(other)[i]);
      });
    }
    void reduce(void* items, int count, std::size_t item_bytes, Merge merge) override {
      with_all(items, count * item_bytes, [&](const void* lower, void* higher) { merge(lower, higher, count); });
    }

    void with_all(void* data, std::size_t bytes, const std::function<void(const void*, void*)>& merge) {
      all.shown_[own_rank].assign(static_cast<std::byte*>(data), static_cast<std::byte*>(data) + bytes);
      all.meeting_.arrive_and_wait();
      std::memcpy(data, all.shown_.back().data(), bytes);
      for (int other = size() - 2; other >= 0; --other) merge(all.shown_[other].data(), data);
      all.meeting_.arrive_and_wait();
    }

    Members& all;
    int own_rank;
  };

  std::vector<std::vector<std::byte>> shown_;
  std::barrier<> meeting_;
};

// With a bright slice in place of each that the member need not hold.
Stack held_by(const Team& team, const Stack& stack, std::optional<double> step_mm) {
  static const std::vector<std::int16_t> glare(swirl_extent.width * swirl_extent.height, 30'000);
  const Snapshot snapshot = stack.snapshot();
  const SliceRange held = slices_to_hold(team, snapshot.placement(), step_mm);
  std::vector<Slice> slices(snapshot.slices().begin(), snapshot.slices().end());
  for (int z = 0; z < std::ssize(slices); ++z) slices[z].data = held.contains(z) ? slices[z].data : glare.data();
  return Stack::borrow(slices, stack.voxel_type(), {swirl_extent.width, swirl_extent.height},
                       snapshot.placement().geometry());
}

class Teams : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && why_no_gpu()) GTEST_SKIP() << *why_no_gpu();
    options.backend = GetParam() == "cpu" ? Backend::cpu : Backend::cuda;
    if (GetParam() == "double") options.device = detail::make_device(FakeGpu::make());
  }

  [[nodiscard]] Renderer member_of(const std::shared_ptr<Team>& team) const {
    RendererOptions own = options;
    own.team = team;
    return Renderer(own);
  }

  RendererOptions options;
};

TEST_P(Teams, DrawTheSinglePictureFromTheirSharesAlone) {
  std::vector<Scene> scenes = slab_scenes();
  scenes.push_back({.size = {24, 32}});
  scenes.push_back({.mode = Mode::mean, .size = {24, 32}});
  for (std::size_t i = 0; i < scenes.size(); ++i) {
    const Stack stack = swirl(VoxelType::int16, i % 3 == 0);
    const Frame whole = Renderer(options).render(stack, scenes[i]);
    Members(1 + i % 4).run([&](const std::shared_ptr<Team>& team) {
      const Frame frame = member_of(team).render(held_by(*team, stack, scenes[i].step_mm), scenes[i]);
      if (team->rank() > 0) return;
      EXPECT_GE(psnr_db(frame, whole), 50) << to_json(scenes[i]);
      EXPECT_LE(largest_difference(frame, whole), 3) << to_json(scenes[i]);
    });
  }
}

// In an upright picture this tall, some rows meet one member's slices, some those of two, and some none.
TEST_P(Teams, JoinTheRowsThatEachDrawsAloneWithThoseThatTheyShare) {
  const Stack stack = swirl(VoxelType::int16, false);
  for (const Mode mode : {Mode::composite, Mode::mip, Mode::xray}) {
    Scene scene = slab_scenes().front();
    scene.mode = mode;
    scene.size = {6, 400};
    scene.camera = {.projection = Projection::orthographic, .height_mm = 150};
    scene.camera.look_from(View::anterior);
    const FrameOptions wanted{.depth = true, .values = mode != Mode::composite};
    const Frame whole = Renderer(options).render(stack, scene, wanted);
    Members(3).run([&](const std::shared_ptr<Team>& team) {
      // Only the member that gets the picture need ask for more than pixels.
      const Frame frame = member_of(team).render(held_by(*team, stack, scene.step_mm), scene,
                                                 team->rank() == 0 ? wanted : FrameOptions{});
      if (team->rank() > 0) return;
      EXPECT_LE(largest_difference(frame, whole), 2) << to_string(mode);
      const auto expect_near = [&](std::span<const float> got, std::span<const float> expected, float tolerance) {
        EXPECT_THAT(std::vector(got.begin(), got.end()),
                    testing::Pointwise(testing::NanSensitiveFloatNear(tolerance),
                                       std::vector(expected.begin(), expected.end())));
      };
      if (mode == Mode::mip) expect_near(frame.depth(), whole.depth(), 0.01F);
      if (wanted.values) expect_near(frame.values(), whole.values(), 0.01F);
    });
  }
}

TEST_P(Teams, DrawLayersOverSharesThatStayOnTheGpuOrPassThroughIt) {
  const Stack stack = swirl(VoxelType::int16, false);
  const Stack ball =
      stack_of(VoxelType::uint8, {10, 9, 22}, centred({10, 9, 22}, 4), [](Vec3 p) { return length(p) < 14; });
  Scene scene = slab_scenes().front();
  scene.size = {6, 160};
  scene.camera = {.projection = Projection::orthographic, .height_mm = 100};
  scene.camera.look_from(View::anterior);
  for (const Layers& layers : {Layers{.labels = ball}, Layers{.fused = stack}}) {
    const Frame whole = Renderer(options).render(stack, scene, {.layers = layers});
    for (const bool streams : {false, true}) {
      // A budget holds for a whole GPU, so each member needs a GPU of its own.
      if (streams && (GetParam() != "double" || layers.fused)) continue;
      Members(2).run([&](const std::shared_ptr<Team>& team) {
        const Renderer renderer = streams ? Renderer({.backend = Backend::cuda,
                                                      .device = detail::make_device(FakeGpu::make()),
                                                      .gpu_memory_bytes = 140 << 10,
                                                      .team = team})
                                          : member_of(team);
        const Frame frame = renderer.render(stack, scene, {.layers = layers});
        if (layers.labels) {
          EXPECT_EQ(frame.report().slabs > 0, streams);
        }
        if (team->rank() == 0) expect_alike(frame, whole, scene);
      });
    }
  }
}

TEST_P(Teams, KeepTheirSharesOnTheGpuUntilTheVoxelsChange) {
  if (GetParam() == "cpu") GTEST_SKIP() << "the CPU uploads nothing";
  Members(2).run([&](const std::shared_ptr<Team>& team) {
    Stack stack = constant_stack(VoxelType::uint8, {4, 4, 40}, {}, 100);
    Scene scene{.mode = Mode::mip, .size = {8, 8}, .window = Window{255, 127.5}};
    scene.camera.look_from(View::superior);
    const Renderer renderer = member_of(team);
    EXPECT_EQ(renderer.render(stack, scene).report().upload.value().slices,
              slices_to_hold(*team, stack.placement()).count);
    EXPECT_EQ(renderer.render(stack, scene).report().upload.value().slices, 0);
    std::ranges::fill(stack.edit().voxels<std::uint8_t>(30), 200);
    const Frame changed = renderer.render(stack, scene, {.values = true});
    if (team->rank() == 0) {
      EXPECT_NEAR(changed.values()[4 * 8 + 4], 200, 1);
    }
  });
}

LAMINA_ON_EACH_FAST_BACKEND(Teams);

TEST(Team, MayHaveMoreMembersThanSlices) {
  const Stack stack = constant_stack(VoxelType::uint8, {4, 4, 2}, {}, 100);
  Scene scene = plain_scene({{0, 0.4}});
  scene.camera.look_from(View::superior);
  Members(3).run([&](const std::shared_ptr<Team>& team) {
    const Renderer renderer({.backend = Backend::cpu, .team = team});
    EXPECT_NEAR(middle_alpha(renderer.render(stack, scene)), team->rank() == 0 ? 1 - 0.6 * 0.6 : 0, one_level);
    EXPECT_THAT([&] { return renderer.render(stack, {.mode = Mode::cinematic}); },
                throws<Unsupported>("cannot be split"));
  });
}

}  // namespace
}  // namespace lamina::test
