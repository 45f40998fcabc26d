/** The player of a conversation's recordings, which can begin at any line that was spoken. */

import { Download, Play } from "lucide-react";
import { type ReactNode, useCallback, useRef, useState } from "react";
import { apiUrl, download, path } from "../api";
import { Button, Select } from "../ui";
import type { Logged } from "./log";

export interface Recording {
  id: string;
  began_at: string;
}

/** Gives what plays the recording from that event, if it is in one. */
export type Listen = (event: Logged) => (() => Promise<void>) | undefined;

const SLOW_WORD_MS = 600;
const LEAD_MS = 300;
const PAUSE_MS = 2000;

/** A line is logged once it is over, so its start is worked out from what came before it. */
function startOf(event: Logged, events: readonly Logged[]): number {
  const earlier = events.filter(({ seq, type }) => seq < event.seq && (type === "user" || type === "agent")).at(-1);
  if (event.type === "agent" && event.timing && earlier?.type === "user") {
    return Date.parse(earlier.at) + event.timing.first_audio_ms - event.timing.end_of_turn_ms;
  }
  const longest = ("text" in event ? event.text.split(" ").length : 0) * SLOW_WORD_MS + PAUSE_MS;
  const overlaps = earlier?.type === "agent" && earlier.interrupted;
  return Math.max(Date.parse(event.at) - longest, earlier && !overlaps ? Date.parse(earlier.at) : 0);
}

export function useRecordings(
  session: string,
  recordings: readonly Recording[] | undefined,
  events: readonly Logged[],
): { player: ReactNode; listen: Listen } {
  const audio = useRef<HTMLAudioElement>(null);
  const [loaded, setLoaded] = useState<{ id: string; at: number }>();
  const pathOf = (id: string) => path`/sessions/${session}/recordings/${id}`;

  const play = async (id: string, seconds = 0, asOf = 0) => {
    const element = audio.current;
    if (!element) return;
    // The file of a call in progress grows, so a line that is newer than this copy needs another.
    if (loaded?.id !== id || asOf > loaded.at) {
      setLoaded({ id, at: Date.parse(events.at(-1)?.at ?? "") });
      element.src = apiUrl(`${pathOf(id)}?as-of=${events.length}`);
    }
    element.currentTime = seconds;
    await element.play().catch((error) => {
      if (error.name !== "AbortError") throw error;
    });
  };

  const playerOf: Listen = (event) => {
    const at = Date.parse(event.at);
    const recording = recordings?.findLast(({ began_at }) => Date.parse(began_at) <= at);
    if (!recording) return undefined;
    const latest = events.findLast((each) => each.type === "user" && each.seq <= event.seq);
    const typed = latest?.type === "user" && !latest.spoken && !latest.keyed;
    if (typed && Date.parse(latest.at) >= Date.parse(recording.began_at)) return undefined;
    const offset = () => startOf(event, events) - LEAD_MS - Date.parse(recording.began_at);
    return () => play(recording.id, Math.max(offset(), 0) / 1000, at);
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: These are what it reads. A new one redraws the transcript.
  const listen = useCallback(playerOf, [session, recordings, events, loaded]);

  const chosen = loaded?.id ?? recordings?.[0]?.id;
  const options = (recordings ?? []).map(({ id }, index) => ({ value: id, label: `Call ${index + 1}` }));
  const player = chosen && (
    <div className="talk-player row">
      {!loaded && (
        <Button small icon={Play} onClick={() => play(chosen)}>
          Play the recording
        </Button>
      )}
      {/* biome-ignore lint/a11y/useMediaCaption: The transcript is beside it. */}
      <audio ref={audio} controls hidden={!loaded} aria-label="The recording" />
      {options.length > 1 && <Select aria-label="Call" value={chosen} options={options} onChange={(id) => play(id)} />}
      <Button
        kind="quiet"
        small
        icon={Download}
        label="Download the recording"
        onClick={() => download(pathOf(chosen), `${session}-${chosen}.wav`)}
      />
    </div>
  );
  return { player, listen };
}

export function ListenButton({ play }: { play: ReturnType<Listen> }) {
  return play ? <Button kind="quiet" small icon={Play} label="Play from here" onClick={play} /> : null;
}
