/** The scrolling part of the panel: a welcome, the entries, the typing indicator and the suggestions. */

import type { Conversation, Entry } from "../client";
import { label, make, write } from "./dom";
import { button, icon } from "./icons";
import { Row, type RowActions } from "./row";
import { dateIn, isToday, type Words } from "./words";

/** A reader this near the end is following the conversation, and one further up is left where they are. */
const FOLLOWING_PX = 40;
/** A press that comes sooner than this after the questions have changed was meant for whatever was there before. */
const READING_MS = 1000;
/** The first of the questions with which the conversation ends. */
const QUESTION = '[data-status="pending"]:not(:has(~ :not([data-status="pending"])))';

export interface LogActions extends RowActions {
  suggested(text: string): void;
}

/** A tool's step turns into a card if it comes to need a yes, and a card is made afresh if its question changes. */
const keyOf = ({ kind, key, text }: Entry) => kind + key + (kind === "confirmation" ? text : "");

export class Log {
  readonly #actions: LogActions;
  readonly #greeting = make("p");
  readonly #welcome = make("div.welcome", {}, make("span.icon.filled", {}, icon("voice")), this.#greeting);
  readonly #list = make("ol.entries");
  readonly #dots = make("div.bubble.dots", { role: "img" }, make("i"), make("i"), make("i"));
  readonly #suggestions = make("div.suggestions");
  readonly #content = make("div", {}, this.#welcome, this.#list, this.#dots, this.#suggestions);
  readonly #latest = button("icon", () => this.follow(true), "down");
  readonly #scroller = make("div.scroller", { role: "group", tabindex: 0 }, this.#content);
  readonly element = make("div.log", {}, this.#scroller, this.#latest);
  #rows = new Map<string, Row>();
  #words?: Words;
  #top = 0;
  /** Where following stopped short of the end, so that the start of something tall is seen. */
  #stop?: { at: Element; top: number };
  #questions = "";
  #reading?: ReturnType<typeof setTimeout>;

  constructor(actions: LogActions) {
    const scroller = this.#scroller;
    this.#actions = actions;
    this.#latest.hidden = true;
    scroller.onscroll = () => {
      const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOWING_PX;
      // Content that grows moves the end away too, and that is not the reader's doing.
      if (atEnd || scroller.scrollTop < this.#top) this.#latest.hidden = atEnd;
      this.#top = scroller.scrollTop;
    };
    const resizes = new ResizeObserver(() => this.#keepUp());
    resizes.observe(scroller);
    resizes.observe(this.#content);
  }

  show(
    { entries, connected, status }: Pick<Conversation, "entries" | "connected" | "status">,
    words: Words,
    suggestions: string[],
    seen: boolean,
  ): void {
    const before = words === this.#words ? this.#rows : undefined;
    this.#words = words;
    this.#rows = new Map();
    let lastDay = "";
    for (const entry of entries) {
      const key = keyOf(entry);
      const row = before?.get(key) ?? new Row(entry, words, this.#actions);
      this.#rows.set(key, row);
      row.show(entry, connected);
      const date = new Date(entry.at);
      row.day.hidden = date.toDateString() === lastDay;
      if (!row.day.hidden) write(row.day, isToday(date) ? words.today : dateIn(words, date, { dateStyle: "long" }));
      lastDay = date.toDateString();
    }
    this.#arrange([...this.#rows.values()].map(({ item }) => item));
    const questions = seen ? entries.flatMap((entry) => (entry.status === "pending" ? keyOf(entry) : [])).join() : "";
    if (questions !== this.#questions || !before) this.#allowReading();
    this.#questions = questions;

    const busy = entries.some((entry) => entry.status === "streaming" || entry.status === "running");
    this.#dots.hidden = status !== "replying" || busy || !entries.length;
    this.#welcome.hidden = entries.length > 0 || status === "refused";
    this.#suggest(entries.some(({ kind }) => kind === "user") || /ended|refused/.test(status) ? [] : suggestions);
    write(this.#greeting, words.welcome);
    label(this.#latest, words.latest);
    this.#dots.setAttribute("aria-label", words.typing);
    this.#scroller.setAttribute("aria-label", words.history);
  }

  /** Focus comes here when a button is about to go, because the message box would raise a phone's keyboard. */
  focus(): void {
    this.#scroller.focus({ preventScroll: true });
  }

  follow(focus = false): void {
    if (focus) this.focus();
    this.#latest.hidden = true;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#top = this.#scroller.scrollTop;
  }

  /** Keys are unique only within a session, so no row is kept for the next. */
  clear(): void {
    this.#rows.clear();
    this.#questions = "";
    this.#list.replaceChildren();
    this.follow();
  }

  #keepUp(): void {
    const scroller = this.#scroller;
    const start = this.#suggestions.hidden ? this.#list.querySelector<HTMLElement>(QUESTION) : this.#content;
    const released = start !== this.#stop?.at && scroller.scrollTop === this.#stop?.top;
    if (start !== this.#stop?.at) this.#stop = undefined;
    if (!this.#latest.hidden && !released) return;
    this.follow();
    if (!start || this.#stop || start.offsetTop >= this.#top) return;
    scroller.scrollTop = start.offsetTop;
    this.#top = scroller.scrollTop;
    this.#stop = { at: start, top: this.#top };
    this.#latest.hidden = false;
  }

  /** Unlike `disabled`, this leaves a button where the keyboard and a screen reader can reach it. */
  #allowReading(): void {
    const buttons = this.#list.querySelectorAll(".card .filled");
    for (const confirm of buttons) confirm.setAttribute("aria-disabled", "true");
    clearTimeout(this.#reading);
    this.#reading = setTimeout(() => {
      for (const confirm of buttons) confirm.removeAttribute("aria-disabled");
    }, READING_MS);
  }

  /** An item that is in its place is not touched, which would lose a selection or the focus in it. */
  #arrange(items: Element[]): void {
    const wanted = new Set(items);
    for (const item of [...this.#list.children]) if (!wanted.has(item)) item.remove();
    let next = this.#list.firstElementChild;
    for (const item of items) {
      if (item === next) next = next.nextElementSibling;
      else this.#list.insertBefore(item, next);
    }
  }

  #suggest(texts: string[]): void {
    this.#suggestions.hidden = !texts.length;
    if (this.#suggestions.textContent === texts.join("")) return;
    const chips = texts.map((text) => {
      const chip = button("pill", ({ detail }) => detail < 2 && this.#actions.suggested(text));
      chip.append(text);
      return chip;
    });
    this.#suggestions.replaceChildren(...chips);
  }
}
