/** Times, lengths of time, counts and money, as people read them. */

export function lasting(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 999.5) return `${Math.max(Math.round(ms), 0)} ms`;
  if (seconds < 60) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 2 : 1))} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const CLOCKS = {
  short: new Intl.DateTimeFormat("en-GB", { timeStyle: "short" }),
  medium: new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" }),
};

export const clock = (at: string, style: keyof typeof CLOCKS = "short") => CLOCKS[style].format(new Date(at));

export const moment = (at: string | Date) =>
  new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

function formatted(amount: string, currency: string, places: number): string {
  const style = { style: "currency", currency, currencyDisplay: "narrowSymbol" } as const;
  const format = new Intl.NumberFormat("en-GB", { ...style, minimumFractionDigits: 2, maximumFractionDigits: places });
  // Text is formatted exactly, without becoming a float.
  return format.format(amount as `${number}`);
}

export const exactly = (amount: string, currency: string) => formatted(amount, currency, 12);

/** To two places, or for a small amount to three digits that are not zero. */
export function money(amount: string, currency: string): string {
  const zeros = /^0\.(0*)/.exec(amount)?.[1]?.length;
  return formatted(amount, currency, zeros === undefined ? 2 : zeros + 3);
}

export const whole = (count: number) => count.toLocaleString("en-GB", { maximumFractionDigits: 1 });
export const brief = (count: number) =>
  count < 100_000 ? whole(count) : count.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
export const share = (part: number, all: number) =>
  (all && part / all).toLocaleString("en-GB", { style: "percent", maximumFractionDigits: 1 });
