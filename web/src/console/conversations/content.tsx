/** What a message or a tool's result can hold: Markdown, files, sources, charts and diagrams. */

import { BookOpen, Paperclip } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { Source } from "../../client/api";
import { PICTURE } from "../../widget/files";
import { showMarkdown } from "../../widget/markdown";
import { sizeIn, wordsFor } from "../../widget/words";
import { apiUrl, download, path } from "../api";
import { parse } from "../json";
import { Button, Code, counted, Json, useMedia } from "../ui";
import type { Attachment, Figure } from "./log";

const WORDS = wordsFor("en");

export function Markdown({ text, whole }: { text: string; whole: boolean }) {
  const into = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => showMarkdown(into.current as HTMLElement, text, whole, WORDS), [text, whole]);
  return <div ref={into} className="watch-markdown" />;
}

/** JSON if it is, and otherwise the text as it stands. */
export function Value({ of }: { of: unknown }) {
  if (typeof of !== "string") return <Json value={of} />;
  try {
    if (/^\s*[[{]/.test(of)) return <Json value={parse(of)} />;
  } catch {
    // It only began like JSON.
  }
  return <Code text={of} />;
}

export function Files({ session, files }: { session: string; files: readonly Attachment[] }) {
  return files.map(({ id, name, type, size }) => {
    const address = path`/sessions/${session}/files/${id}`;
    return (
      <div key={id} className="said-file">
        {PICTURE.test(type) && <img src={apiUrl(address)} alt={name} loading="lazy" />}
        <Button small icon={Paperclip} onClick={() => download(address, name)}>
          <bdi className="clipped">{name}</bdi>
          <small>{sizeIn(WORDS, size)}</small>
        </Button>
      </div>
    );
  });
}

export function Sources({ sources }: { sources: readonly Source[] }) {
  if (!sources.length) return null;
  return (
    <details className="said-sources">
      <summary>
        <BookOpen aria-hidden />
        {counted(sources.length, "source")}
      </summary>
      {sources.map(({ base, document, place, excerpt }) => (
        <p key={[base, document, place, excerpt].join()}>
          <strong>{[document, place].filter(Boolean).join(" · ")}</strong>
          <span className="muted">{excerpt}</span>
        </p>
      ))}
    </details>
  );
}

export function Card({ card }: { card: Figure }) {
  const stage = useRef<HTMLDivElement>(null);
  const dark = useMedia("(prefers-color-scheme: dark)");
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    const [element, look] = [stage.current as HTMLElement, { dark }];
    const painting =
      card.type === "chart"
        ? import("../../figures/chart").then(({ paintChart }) => paintChart(element, card, look, "en-GB"))
        : import("../../figures/diagram").then(({ paintDiagram }) => paintDiagram(element, card.source, look));
    painting.catch(() => setFailed(true));
    return () => void painting.then((free) => free?.(), Boolean);
  }, [card, dark]);
  return (
    <figure className="said-figure">
      <figcaption>{card.title}</figcaption>
      <div ref={stage} role="img" aria-label={card.title || card.type} hidden={failed} />
      {failed && <Value of={card.type === "diagram" ? card.source : card} />}
    </figure>
  );
}
