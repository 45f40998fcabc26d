/** Times, lengths of time and money, as people read them. */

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

/** A request may cost a small part of a cent, which must not show as nothing. */
export function money(amount: string, currency: string): string {
  const value = Number(amount);
  const digits = value && value < 1 ? Math.min(2 - Math.floor(Math.log10(value)), 12) : 2;
  return value.toLocaleString("en", { style: "currency", currency, maximumFractionDigits: digits });
}

/** A new idempotency key. `randomUUID` needs HTTPS. */
export const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
