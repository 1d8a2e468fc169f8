import { useEffect, useState } from "react";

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

/** The time, brought up to date each second while something is running, and else now and then. */
export function useNow(running: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), running ? 1000 : 30_000);
    return () => clearInterval(timer);
  }, [running]);
  return now;
}
