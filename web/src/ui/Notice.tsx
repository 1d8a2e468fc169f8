import type { ReactNode } from "react";
import type { Tone } from "./Badge";

export function Notice({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <div className={`notice tone-${tone}`}>{children}</div>;
}
