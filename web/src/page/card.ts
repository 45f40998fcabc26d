/** The parts of a confirmation's card that other rows lack: its exact arguments and its buttons. */

import type { Card } from "../client/transcript";

export type Decide = (call: string, approve: boolean) => void;

export function createCard(card: Card, decide: Decide): { details: HTMLElement; choices?: HTMLFieldSetElement } {
  const details = document.createElement("dl");
  for (const [name, value] of Object.entries(card.arguments)) {
    details.append(withText("dt", exactly(name).slice(1, -1)), withText("dd", exactly(value)));
  }
  if (card.by !== "user") return { details };
  const choices = Object.assign(document.createElement("fieldset"), { ariaLabel: card.text });
  for (const approve of [true, false]) {
    const button = choices.appendChild(withText("button", approve ? "Confirm" : "Decline"));
    // The second half of a double click could land on the next question's button.
    button.addEventListener("click", ({ detail }) => detail < 2 && decide(card.call, approve));
  }
  return { details, choices };
}

/** JSON, in which what cannot be seen, or would reorder its neighbours, is written as its escape. */
export function exactly(value: unknown): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (unseen) => unseen.split("").map(escaped).join(""));
}

function withText(tag: string, textContent: string): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent });
}
