import { Link } from "wouter";
import { url } from "../api/client";
import { useStepName } from "./names";

/** The address of a run's page, with a step and one of its passes chosen. */
export function runLink(run: string, step?: string, pass?: number): string {
  return url`/runs/${run}` + (step ? url`?step=${step}` + (pass ? url`&pass=${pass}` : "") : "");
}

export const views = ["Outcome", "Changes", "Graph", "Timeline", "Steps"] as const;
export type View = (typeof views)[number];

/** The address of one view of a run. */
export function viewLink(
  run: string,
  view: View,
  choices: { job?: string; since?: number; step?: string } = {},
): string {
  const chosen = Object.entries(choices).flatMap(([name, value]) => (value ? url`&${name}=${value}` : []));
  return url`/runs/${run}?view=${view.toLowerCase()}` + chosen.join("");
}

export function StepLink({ run, step }: { run: string; step: string }) {
  const named = useStepName(step);
  return <Link href={runLink(run, step)}>{named.job ? `${named.step} (${named.job})` : step}</Link>;
}
