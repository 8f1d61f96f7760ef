// Stage 5, blend: mixes the samples that volumes have in one step, and composites the steps front to back.
//
// The steps of a ray go to a `Sink`:
//
//   static constexpr bool shades;   // whether colours come lit
//   Float transmittance;
//   Float cutoff;                   // the transmittance at which the ray ends
//   void add(const Sample&);

/// What one step, or a few, add to a ray.
struct Sample {
  /// Premultiplied; all 0 for a lane that has nothing.
  Rgba color;
  Float t;
  /// The volume that stops most of the light.
  Float volume;
};

/// The sink of composite rendering.
struct Compositor {
  static constexpr bool shades = true;

  Float3 color;
  Float transmittance;
  Float cutoff;
  /// The largest share of the pixel that one sample has given, and where that was.
  Float heaviest;
  Float heaviest_t;

  [[nodiscard]] LAMINA_LANES Float visibility() const { return select(transmittance > cutoff, transmittance, 0.0F); }

  LAMINA_LANES void add(const Sample& sample) {
    const Float weight = visibility() * sample.color.a;
    color = color + rgb_of(sample.color) * visibility();
    heaviest_t = select(weight > heaviest, sample.t, heaviest_t);
    heaviest = greater(heaviest, weight);
    transmittance = transmittance - weight;
  }

  /// For `Record::mean_depth`. `heaviest_t` sums each sample's t times its share of the pixel.
  LAMINA_LANES void add_to_mean(const Sample& sample) {
    const Float weight = visibility() * sample.color.a;
    color = color + rgb_of(sample.color) * visibility();
    heaviest_t = select(weight > 0.0F, heaviest_t + weight * sample.t, heaviest_t);
    transmittance = transmittance - weight;
  }

  /// For `Record::collision`. The sample that takes the transmittance to the cutoff leaves its straight colour in
  /// `color`, its place in `heaviest_t`, and its volume in `heaviest`.
  LAMINA_LANES void collide(const Sample& sample) {
    const Bool was_open = transmittance > cutoff;
    transmittance = transmittance - visibility() * sample.color.a;
    const Bool collides = was_open && transmittance <= cutoff;
    if (!any(collides)) return;
    color = select(collides, rgb_of(sample.color) * quotient(1.0F, sample.color.a), color);
    heaviest_t = select(collides, sample.t, heaviest_t);
    heaviest = select(collides, sample.volume, heaviest);
  }

  [[nodiscard]] LAMINA_LANES Float collision_volume() const { return heaviest; }
};

/// A `Compositor` for any `Record`.
struct Recorder : Compositor {
  Record record;

  LAMINA_LANES void add(const Sample& sample) {
    if (record == Record::heaviest) return Compositor::add(sample);
    // A GPU's paths have a sink of their own.
    if (is_device_code || record == Record::mean_depth) return add_to_mean(sample);
    collide(sample);
  }
};

LAMINA_LANES Compositor make_compositor(Float cutoff, Record record = Record::heaviest) {
  return {{}, 1.0F, cutoff, 0.0F, record == Record::mean_depth ? 0.0F : infinity};
}

/// The samples of several volumes in one step. Materials mix by their opacities, so their order does not matter.
/// Channels add their light, and stop as much as the densest of them. Fusions and labels lie in front, in their order.
struct MixedStep {
  Rgba overlay;
  /// The sum of the premultiplied colours of the materials and the channels, and the share of the light that passes
  /// them.
  Rgba sum;
  Float transmittance;
  Float heaviest;
  Float t;
  Float volume;

  /// Channels must come before materials.
  LAMINA_LANES void add(const Sample& sample, Appearance appearance) {
    const Float alpha = sample.color.a;
    if (appearance == Appearance::channel) {
      const Float densest = greater(sum.a, alpha);
      sum = {lesser(densest, sum.r + sample.color.r), lesser(densest, sum.g + sample.color.g),
             lesser(densest, sum.b + sample.color.b), densest};
      transmittance = 1.0F - densest;
    } else if (appearance == Appearance::material) {
      sum = sum + sample.color;
      transmittance = transmittance * (1.0F - alpha);
    } else {
      overlay = over(overlay, sample.color);
    }
    const Bool is_heaviest = alpha > heaviest;
    t = select(is_heaviest, sample.t, t);
    volume = select(is_heaviest, sample.volume, volume);
    heaviest = greater(heaviest, alpha);
  }

  [[nodiscard]] LAMINA_LANES Sample mixed() const {
    const Float scale = select(sum.a > 1e-30F, quotient(1.0F - transmittance, sum.a), 0.0F);
    return {over(overlay, sum * scale), t, volume};
  }
};

/// Takes the samples of one group of steps, volume by volume, and passes them to a sink in the order of the steps.
template <class Sink>
struct GroupBlender {
  Sink& sink;
  /// With only one volume in the group, its samples go straight to the sink.
  bool mixes;
  MixedStep* steps;
  /// Bit i is set once `steps[i]` holds anything.
  std::uint32_t used_steps;
  /// The sum of the alphas that are waiting.
  Float waiting_alpha;

  LAMINA_LANES void add(int step, const Sample& sample, Appearance appearance) {
    if (!mixes) return sink.add(sample);
    if ((used_steps >> step & 1U) == 0) steps[step] = {{}, {}, 1.0F, 0.0F, infinity, 0.0F};
    used_steps |= 1U << step;
    steps[step].add(sample, appearance);
    waiting_alpha = waiting_alpha + sample.color.a;
  }

  LAMINA_LANES void finish() {
    LAMINA_KEEP_ROLLED
    for (int step = 0; used_steps >> step != 0; ++step) {
      if ((used_steps >> step & 1U) != 0) sink.add(steps[step].mixed());
    }
  }
};
