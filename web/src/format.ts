const amounts = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const smallAmounts = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 4 });

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return (usd < 0.1 ? smallAmounts : amounts).format(usd);
}

export const count = (n: number) => n.toLocaleString("en-US");

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.max(Math.round(seconds * 1000), 0)} ms`;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export const secondsBetween = (from: string, to: number) => (to - Date.parse(from)) / 1000;

let moments: Intl.DateTimeFormat | undefined;

export function moment(time: string): string {
  moments ??= new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return moments.format(new Date(time));
}

export function ago(time: string, now: number): string {
  const minutes = Math.floor(secondsBetween(time, now) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : moment(time);
}

/** The last part of a folder's path. */
export const folderName = (dir: string) => dir.split(/[/\\]/).findLast(Boolean) ?? dir;

// eslint-disable-next-line no-control-regex -- control characters are what it looks for
const unseen = /[\0-\x08\v\f\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

const escaped = (mark: string) => `\\u{${mark.codePointAt(0)?.toString(16)}}`;

/** Spells out the characters that have no shape or that turn text around, which would hide a part of what is read. */
export const revealed = (text: string) => text.replace(unseen, escaped);

/** Spells out every such character, even those that some scripts need. It is for what a person is asked to trust. */
export const spelledOut = (text: string) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, escaped);
