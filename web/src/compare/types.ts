import type { Answer } from "../api/types";

export type Listing = Answer<"/api/comparisons">;
export type Comparison = Answer<"/api/comparisons/{id}">;
export type Score = Comparison["scores"][number];
export type Trial = Comparison["trials"][number];
