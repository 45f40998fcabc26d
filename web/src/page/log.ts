/** Shows the transcript as a list, in which everything said is text and never markup. */

import type { Entry, Transcript } from "../client/transcript";
import { createCard, type Decide } from "./card";

/** A reader this near the end is following the conversation, and one further up is left where they are. */
const FOLLOWING_PX = 80;

const SPEAKERS: Partial<Record<Entry["kind"], string>> = { user: "You: ", agent: "Agent: " };
const REMARKS: Partial<Record<Entry["status"], string>> = {
  sending: "Sending…",
  interrupted: "Interrupted",
  approved: "Approved",
  running: "Running…",
  done: "Done",
  failed: "Failed",
  declined: "Declined",
  expired: "Expired",
  unknown: "Outcome unknown: it may or may not have happened",
};

interface Row {
  item: HTMLLIElement;
  text: Text;
  remark: HTMLElement;
  choices?: HTMLFieldSetElement;
}

export class Log {
  readonly #list: HTMLElement;
  readonly #scroller: HTMLElement;
  readonly #decide: Decide;
  readonly #rows = new Map<string, Row>();
  #following = true;

  constructor(list: HTMLElement, scroller: HTMLElement, decide: Decide) {
    this.#list = list;
    this.#scroller = scroller;
    this.#decide = decide;
    scroller.addEventListener("scroll", () => {
      this.#following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOWING_PX;
    });
    new ResizeObserver(() => this.#following && this.follow()).observe(scroller);
  }

  /** Rows are kept and text is appended, so that a selection or a screen reader's place survives a streaming reply. */
  show(entries: Transcript, connected: boolean): void {
    const keys = new Set(entries.map(({ key }) => key));
    for (const [key, { item }] of this.#rows) {
      if (keys.has(key)) continue;
      item.remove();
      this.#rows.delete(key);
    }
    let next = this.#list.firstElementChild;
    for (const entry of entries) {
      const row = this.#rows.get(entry.key) ?? createRow(entry, this.#decide);
      this.#rows.set(entry.key, row);
      if (row.item === next) next = next.nextElementSibling;
      else this.#list.insertBefore(row.item, next);
      updateRow(row, entry);
      if (row.choices) row.choices.disabled = !connected;
    }
    if (this.#following) this.follow();
  }

  follow(): void {
    this.#following = true;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }
}

function createRow(entry: Entry, decide: Decide): Row {
  const { kind } = entry;
  const item = Object.assign(document.createElement("li"), { className: kind });
  const speaker = Object.assign(document.createElement("span"), { className: "unseen" });
  const paragraph = Object.assign(document.createElement("p"), { dir: "auto" });
  const remark = document.createElement("small");
  const text = new Text();
  speaker.textContent = SPEAKERS[kind] ?? "";
  paragraph.append(text);
  item.append(speaker, paragraph, remark);
  if (entry.kind !== "confirmation") return { item, text, remark };
  const { details, choices } = createCard(entry, decide);
  remark.before(details, choices ?? "");
  return { item, text, remark, choices };
}

function updateRow({ item, text, remark, choices }: Row, entry: Entry): void {
  const wanted = entry.kind === "handoff" ? `You are now talking to ${entry.text}.` : entry.text.trim();
  if (!wanted.startsWith(text.data)) text.data = wanted;
  else if (wanted.length > text.length) text.appendData(wanted.slice(text.length));
  if (item.dataset.status === entry.status) return;
  item.dataset.status = entry.status;
  const forOperator = entry.status === "pending" && entry.by === "operator";
  remark.textContent = forOperator ? "Waiting for an operator" : (REMARKS[entry.status] ?? "");
  if (entry.status !== "pending") choices?.remove();
}
