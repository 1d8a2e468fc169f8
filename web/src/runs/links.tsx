import { Link } from "wouter";
import { url } from "../api/client";

/** The address of a run's page, with a step and one of its passes chosen. */
export function runLink(run: string, step?: string, pass?: number): string {
  return url`/runs/${run}` + (step ? url`?step=${step}` + (pass ? url`&pass=${pass}` : "") : "");
}

export function StepLink({ run, step }: { run: string; step: string }) {
  return <Link href={runLink(run, step)}>{step}</Link>;
}
