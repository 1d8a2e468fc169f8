// Names for the API's types, which `npm run types` generates from its OpenAPI document.
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** What a route answers. */
export type Answer<Path extends keyof paths, Method extends keyof paths[Path] = "get"> = paths[Path][Method] extends {
  responses: { 200: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

export type Problem = Schemas["Problem"];
export type TrustOffer = NonNullable<Schemas["Failure"]["untrusted"]>;
export type ListedFlow = Schemas["ListedFlow"];
export type FlowInput = ListedFlow["inputs"][number];
export type RunSummary = Schemas["RunSummary"];
export type StepStatus = Schemas["Step"]["status"];
export type Cost = Pick<RunSummary, "usd" | "estimated" | "unpriced">;
