// The channels of the current series: which of them show, their histograms, and their frames at a time point.
import { computed, effect, signal } from "@preact/signals";
import { throttledVersions } from "../server/library";
import type { ChannelDetails, Series } from "../server/protocol";
import { liveQuery } from "../server/query";
import type { ChannelSettings, Window } from "./schema";
import { edit, frame, isReady, series, seriesId, settings } from "./state";

export const channelCount = (one: Series): number => Math.max(1, one.channels.length);
export const timeCount = (one: Series): number => one.frames / channelCount(one);
export const timeOf = (one: Series, index: number): number =>
  one.counts_times_first ? index % timeCount(one) : Math.floor(index / channelCount(one));
export const frameOf = (one: Series, time: number, channel: number): number =>
  one.counts_times_first ? channel * timeCount(one) + time : time * channelCount(one) + channel;

/** Null while the series shows one frame at a time. A session may be for another file with the same name and size. */
export const channelSettings = computed(() => {
  const own = settings.value.channels;
  return own?.length === series.value?.channels.length && own?.length ? own : null;
});

/** The numbers of the channels that are drawn. With all switched off, the first is drawn in black. */
export const drawnChannels = computed(() => {
  const visible = channelSettings.value?.flatMap((channel, i) => (channel.visible ? [i] : []));
  return visible?.length === 0 ? [0] : (visible ?? []);
});

/** Such as "Time 3" or "Frame 7". Empty if there is only one. */
export function frameCaption(index: number): string {
  const { noun, count } = timeline.value;
  return count < 2
    ? ""
    : `${noun} ${1 + (series.value && channelSettings.value ? timeOf(series.value, index) : index)}`;
}

/** The timeline steps through time points while channels show together, and else through all frames. */
export const timeline = computed(() => {
  const one = series.value;
  if (!one || !channelSettings.value)
    return { noun: "Frame", count: one?.frames ?? 1, index: frame.value, frameAt: (index: number) => index };
  return {
    noun: "Time",
    count: timeCount(one),
    index: timeOf(one, frame.value),
    frameAt: (index: number) => frameOf(one, index, 0),
  };
});

const query = liveQuery(
  "channels",
  () => {
    const one = series.value;
    if (!one || !isReady.value || drawnChannels.value.length === 0) return null;
    return { channels: drawnChannels.value.map((i) => ({ id: one.id, frame: frameOf(one, 0, i), suv: false })) };
  },
  computed(() => throttledVersions.value[seriesId.value] ?? 0),
).reply;

// Kept, so that switching a channel does not make the panes wait for the others again.
const known = signal<Record<string, ChannelDetails | undefined>>({});
effect(() => {
  const { params, result } = query.value ?? {};
  if (!params || !result) return;
  const entries = params.channels.map(({ id, frame: index }, i) => [`${id} ${index}`, result[i]] as const);
  known.value = { ...known.peek(), ...Object.fromEntries(entries) };
});

export const detailsOfChannel = (index: number): ChannelDetails | undefined =>
  series.value && known.value[`${seriesId.value} ${frameOf(series.value, 0, index)}`];

/** After an error the panes are drawn anyway, and show it. */
export const areChannelsReady = computed(
  () => query.value?.error !== undefined || drawnChannels.value.every((i) => detailsOfChannel(i) !== undefined),
);

export const windowOfChannel = (index: number): Window | null =>
  channelSettings.value?.[index].window ?? detailsOfChannel(index)?.window ?? null;

export const nameOfChannel = (index: number): string => series.value?.channels[index]?.name || `Channel ${index}`;

const chosen = signal(0);
/** The channel that a drag in a slice adjusts. */
export const activeChannel = computed(() =>
  drawnChannels.value.includes(chosen.value) ? chosen.value : drawnChannels.value[0],
);

export function editChannel(index: number, change: Partial<ChannelSettings>, gesture?: string): void {
  const all = channelSettings.value;
  if (!all) return;
  chosen.value = index;
  edit({ channels: all.with(index, { ...all[index], ...change }) }, gesture && `${gesture} ${index}`);
}

export function chooseChannel(index: number): void {
  chosen.value = index;
}
