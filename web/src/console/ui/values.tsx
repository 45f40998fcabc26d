/**
 * Values as people read them.
 *
 *   <Time at={run.created_at} />      <Json value={call.arguments} />      <Code text={embed} label="Copy the line" />
 *   counted(3, "agent")               <Links names={apps} href={(app) => path`#/apps/${app}`} />
 */

import { useEffect, useReducer } from "react";
import { CopyButton } from "./buttons";
import { exactly, moment, money, whole } from "./measures";

const RELATIVE = new Intl.RelativeTimeFormat("en-GB", { numeric: "auto" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function ago(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000;
  if (Math.abs(seconds) > 14 * 86_400) return date.toLocaleDateString("en-GB", { dateStyle: "medium" });
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return RELATIVE.format(Math.trunc(seconds / unit[1]), unit[0]);
  return seconds > 5 ? "in under a minute" : "just now";
}

/** "5 minutes ago", kept up to date, with the exact time on hover. */
export function Time({ at }: { at: string }) {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 30_000);
    return () => clearInterval(timer);
  }, []);
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={moment(date)}>
      {ago(date)}
    </time>
  );
}

export const counted = (count: number, one: string, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;

export function languageName(code: string, spokenIn = "en-GB"): string {
  try {
    return new Intl.DisplayNames(spokenIn, { type: "language" }).of(code) ?? code;
  } catch {
    return code;
  }
}

/** Rounded, with the exact amount on hover. */
export function Cost({ amount, currency }: { amount: string; currency: string }) {
  return <span title={exactly(amount, currency)}>{money(amount, currency)}</span>;
}

export function Links({ names, href }: { names: string[]; href(name: string): string }) {
  return names.map((name, index) => (
    <span key={name}>
      {index > 0 && ", "}
      <a href={href(name)}>{name}</a>
    </span>
  ));
}

export function Code({ text, label }: { text: string; label?: string }) {
  return (
    <div className="code">
      <pre>{text}</pre>
      <CopyButton text={text} label={label} />
    </div>
  );
}

const TOKEN = /("(?:[^"\\]|\\.)*":?|\b(?:true|false|null)\b|-?\d[\d.e+-]*)/;
const MOST_COLOURED = 50_000;

export function Json({ value }: { value: unknown }) {
  const text = JSON.stringify(value, null, 2) ?? "null";
  const parts = text.length > MOST_COLOURED ? [text] : text.split(TOKEN);
  const kindOf = (token: string) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "text" : "literal");
  return (
    <div className="code">
      <pre>
        {parts.map((part, index) =>
          index % 2 ? (
            // biome-ignore lint/suspicious/noArrayIndexKey: A token has no identity but its place.
            <span key={index} className={`json-${kindOf(part)}`}>
              {part}
            </span>
          ) : (
            part
          ),
        )}
      </pre>
      <CopyButton text={text} />
    </div>
  );
}
