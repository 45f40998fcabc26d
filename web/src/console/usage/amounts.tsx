/** Money, counts and times as people read them. `<Cost amount="0.00125" currency="USD" />` */

import type { Money } from "./report";

function formatted(amount: Money, currency: string, places: number): string {
  const style = { style: "currency", currency, currencyDisplay: "narrowSymbol" } as const;
  const format = new Intl.NumberFormat("en-GB", { ...style, minimumFractionDigits: 2, maximumFractionDigits: places });
  // Text is formatted exactly, without becoming a float.
  return format.format(amount as `${number}`);
}

export const exactly = (amount: Money, currency: string) => formatted(amount, currency, 12);

/** To two places, or for a small amount to three digits that are not zero. */
export function money(amount: Money, currency: string): string {
  const zeros = /^0\.(0*)/.exec(amount)?.[1]?.length;
  return formatted(amount, currency, zeros === undefined ? 2 : zeros + 3);
}

export function Cost({ amount, currency }: { amount: Money; currency: string }) {
  return <span title={exactly(amount, currency)}>{money(amount, currency)}</span>;
}

export const whole = (count: number) => count.toLocaleString("en-GB", { maximumFractionDigits: 1 });
export const brief = (count: number) =>
  count < 100_000 ? whole(count) : count.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
export const share = (part: number, all: number) =>
  (all && part / all).toLocaleString("en-GB", { style: "percent", maximumFractionDigits: 1 });
export const delay = (ms: number | null) => (ms === null ? "—" : ms < 1000 ? `${ms} ms` : `${whole(ms / 1000)} s`);
