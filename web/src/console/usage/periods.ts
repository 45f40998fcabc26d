/** The periods that the page offers, as first and last days in the viewer's time zone. */

export const PERIODS = [
  { value: "today", label: "Today" },
  { value: "7", label: "Last 7 days" },
  { value: "", label: "Last 30 days" },
  { value: "month", label: "This month" },
  { value: "last-month", label: "Last month" },
  { value: "90", label: "Last 90 days" },
  { value: "custom", label: "Other dates" },
];

export function periodOf(name: string, now = new Date()): { since: string; until: string } {
  const day = (months: number, date: number) =>
    new Date(Date.UTC(now.getFullYear(), now.getMonth() + months, date)).toISOString().slice(0, 10);
  const today = now.getDate();
  if (name === "last-month") return { since: day(-1, 1), until: day(0, 0) };
  const days = { today: 1, 7: 7, 90: 90, month: today }[name] ?? 30;
  return { since: day(0, today - days + 1), until: day(0, today) };
}

/** Up to two days are shown by the hour. */
export const stepOf = (since: string, until: string) =>
  Date.parse(until) - Date.parse(since) <= 86_400_000 ? "hour" : "day";

export function labelOf(start: string, step: "day" | "hour", withDay: boolean): string {
  const day = new Date(start.slice(0, 10)).toLocaleDateString("en-GB", {
    day: "numeric",
    month: "short",
    timeZone: "UTC",
  });
  const hour = start.slice(11, 16);
  return step === "day" ? day : withDay ? `${day} ${hour}` : hour;
}
