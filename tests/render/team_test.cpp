#include <barrier>
#include <cstring>
#include <thread>

#include "render/slab_scenes.hpp"

namespace lamina::test {
namespace {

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

TEST(Team, GivesTheWholePictureIfAMembersGpuFailsAtAnyCall) {
  const Stack stack = swirl(VoxelType::int16, false);
  Scene scene = slab_scenes().front();
  scene.size = {6, 160};
  scene.camera = {.projection = Projection::orthographic, .height_mm = 100};
  scene.camera.look_from(View::anterior);
  const Frame on_cpu = Renderer({.backend = Backend::cpu}).render(stack, scene);
  const Frame on_gpu = Renderer({.device = detail::make_device(FakeGpu::make())}).render(stack, scene);
  ASSERT_GT(lit_pixels(on_cpu), 500);
  // The back ends round differently, and each may have drawn some rows.
  const auto expect_either = [&](std::span<const std::uint8_t> drawn) {
    for (std::size_t i = 0; i < drawn.size(); ++i)
      ASSERT_LE(std::min(std::abs(drawn[i] - on_cpu.pixels()[i]), std::abs(drawn[i] - on_gpu.pixels()[i])), 3) << i;
  };
  int falls_back = 0;
  bool is_spared = false;
  for (int calls = 0; !is_spared; ++calls) {
    std::array<FrameReport, 2> reports;
    Members(2).run([&](const std::shared_ptr<Team>& team) {
      const std::shared_ptr<FakeGpu> gpu = FakeGpu::make({.delay = {}});
      const Renderer renderer({.device = detail::make_device(gpu), .team = team});
      if (team->rank() == 1) gpu->fail_after(calls, Failure::ordinary);
      const Frame frame = renderer.render(held_by(*team, stack, scene.step_mm), scene);
      reports[team->rank()] = frame.report();
      if (team->rank() == 0) expect_either(frame.pixels());
      if (team->rank() == 1) is_spared = gpu->stop_failing();
    });
    const bool fell_back = reports[1].backend == Backend::cpu;
    EXPECT_EQ(reports[0].backend, Backend::cuda);
    EXPECT_EQ(reports[0].reason.ends_with("another member drew on its CPU"), fell_back) << calls;
    falls_back += fell_back ? 1 : 0;
  }
  EXPECT_GT(falls_back, 5);
}

}  // namespace
}  // namespace lamina::test
