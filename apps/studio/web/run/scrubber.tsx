import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { RunEvent } from "../../../../mod.ts";
import { Icon } from "../parts/icon.tsx";
import { Select } from "../parts/inputs.tsx";

const PLAYBACK_MS = 320;
const SPEEDS: [string, string][] = ["0.5", "1", "4", "16"].map((speed) => [speed, `${speed}×`]);

export interface ScrubberProps {
  events: readonly RunEvent[];
  /** How many of them are shown. Without it, the run is shown as it is now. */
  moment?: number;
  onMove(moment: number | undefined): void;
  children: ComponentChildren;
}

/** Winds the chart and the timeline back to any recorded event. */
export function Scrubber({ events, moment, onMove, children }: ScrubberProps): VNode {
  const [wantsPlay, setWantsPlay] = useState(false);
  const [speed, setSpeed] = useState("1");
  const isPlaying = wantsPlay && moment !== undefined;
  const shown = moment ?? events.length;
  const moveTo = (count: number): void => onMove(count < events.length ? count : undefined);
  const words = events[shown - 1]?.type ?? "";

  useEffect(() => {
    if (!isPlaying) return;
    const timer = setTimeout(() => moveTo(shown + 1), PLAYBACK_MS / Number(speed));
    return () => clearTimeout(timer);
  }, [isPlaying, shown, speed]);

  function toggle(): void {
    setWantsPlay(!isPlaying);
    moveTo(moment ?? 1);
  }

  return (
    <div class="scrubber">
      <button type="button" class="plain" onClick={toggle}>
        <Icon name={isPlaying ? "pause" : "play"} />
        {isPlaying ? "Pause" : "Play back"}
      </button>
      <Select label="Speed" value={speed} options={SPEEDS} onChange={setSpeed} />
      <input
        type="range"
        aria-label="Moment"
        aria-valuetext={`${shown} of ${events.length}: ${words}`}
        min={1}
        max={events.length}
        value={shown}
        onInput={(event) => (setWantsPlay(false), moveTo(event.currentTarget.valueAsNumber))}
      />
      <code>{words}</code>
      {children}
    </div>
  );
}
