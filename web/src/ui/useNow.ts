import { useEffect, useState } from "react";
import { reconnecting } from "../api/events";

/**
 * The time, brought up to date each second while something is running, and else now and then. It stands still while the
 * server is away, since nothing is then known to be running.
 */
export function useNow(running: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => (running && reconnecting.get()) || setNow(Date.now()), running ? 1000 : 30_000);
    return () => clearInterval(timer);
  }, [running]);
  return now;
}
