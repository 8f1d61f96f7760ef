// The channels of a series: which of them show, their histograms, and their frames at a time point.
import { computed, effect, signal } from "@preact/signals";
import { throttledVersions } from "../server/library";
import type { ChannelDetails, Series } from "../server/protocol";
import { liveQuery } from "../server/query";
import { MAX_DRAWN_CHANNELS, type ChannelSettings, type Window } from "./schema";
import { perSeries, type SeriesState } from "./series_state";
import { scanIdOf } from "./workspace";

/** With more channels than this, the controls and the status bar take a shorter form. */
export const MANY_CHANNELS = 8;

const channelCount = (one: Series): number => Math.max(1, one.channels.length);
export const timeCount = (one: Series): number => one.frames / channelCount(one);
export const timeOf = (one: Series, index: number): number =>
  one.counts_times_first ? index % timeCount(one) : Math.floor(index / channelCount(one));
export const frameOf = (one: Series, time: number, channel: number): number =>
  one.counts_times_first ? channel * timeCount(one) + time : time * channelCount(one) + channel;

class Channels {
  /** Null while the series shows one frame at a time. A session may be for another file with the same name and size. */
  readonly settings = computed(() => {
    const own = this.state.settings.value.channels;
    return own?.length === this.state.series.value?.channels.length && own?.length ? own : null;
  });

  /** The numbers of the channels that are drawn. With all switched off, the first is drawn in black. */
  readonly drawn = computed(() => {
    const visible = this.settings.value?.flatMap((channel, i) => (channel.visible ? [i] : []));
    return visible?.length === 0 ? [0] : (visible ?? []);
  });

  /** The timeline steps through time points while channels show together, and else through all frames. */
  readonly timeline = computed(() => {
    const [one, frame] = [this.state.series.value, this.state.frame.value];
    if (!one || !this.settings.value)
      return { noun: "Frame", count: one?.frames ?? 1, index: frame, frameAt: (index: number) => index };
    return {
      noun: "Time",
      count: timeCount(one),
      index: timeOf(one, frame),
      frameAt: (index: number) => frameOf(one, index, 0),
    };
  });

  // Kept by frame, so that switching a channel does not make the panes wait for the others again.
  private readonly known = signal<Record<number, ChannelDetails | undefined>>({});
  private readonly hasFailed = signal(false);
  /** After an error the panes are drawn anyway, and show it. */
  readonly areReady = computed(() => this.hasFailed.value || this.drawn.value.every((i) => this.detailsOf(i)));

  readonly chosen = signal(0);
  /** The channel that a drag in a slice adjusts. */
  readonly active = computed(() =>
    this.drawn.value.includes(this.chosen.value) ? this.chosen.value : this.drawn.value[0],
  );

  constructor(private readonly state: SeriesState) {
    const id = scanIdOf(state.id);
    const { reply } = liveQuery(
      "channels",
      () => {
        const one = state.series.value;
        if (!one || !state.isReady.value || this.drawn.value.length === 0) return null;
        return { channels: this.drawn.value.map((i) => ({ id, frame: frameOf(one, 0, i), suv: false })) };
      },
      computed(() => throttledVersions.value[id] ?? 0),
      state.isPaused,
    );
    effect(() => {
      const { params, result, error } = reply.value ?? {};
      this.hasFailed.value = error !== undefined;
      if (!params || !result) return;
      const entries = params.channels.map(({ frame }, i) => [frame, result[i]] as const);
      this.known.value = { ...this.known.peek(), ...Object.fromEntries(entries) };
    });
  }

  detailsOf(index: number): ChannelDetails | undefined {
    const one = this.state.series.value;
    return one && this.known.value[frameOf(one, 0, index)];
  }

  windowOf(index: number): Window | null {
    return this.settings.value?.[index].window ?? this.detailsOf(index)?.window ?? null;
  }

  nameOf(index: number): string {
    return this.state.series.value?.channels[index]?.name || `Channel ${index}`;
  }

  /** Such as "Time 3" or "Frame 7". Empty if there is only one. */
  frameCaption(index: number): string {
    const [{ noun, count }, one] = [this.timeline.value, this.state.series.value];
    return count < 2 ? "" : `${noun} ${1 + (one && this.settings.value ? timeOf(one, index) : index)}`;
  }

  edit(index: number, change: Partial<ChannelSettings>, gesture?: string): void {
    const all = this.settings.value;
    if (!all) return;
    this.chosen.value = index;
    this.state.edit({ channels: all.with(index, { ...all[index], ...change }) }, gesture && `${gesture} ${index}`);
  }

  /** Switches all channels off, or as many on as can be drawn. */
  showAll(visible: boolean): void {
    const channels = this.settings.value?.map((one, i) => ({ ...one, visible: visible && i < MAX_DRAWN_CHANNELS }));
    if (channels) this.state.edit({ channels });
  }
}

export const channelsOf = perSeries((state) => new Channels(state));
