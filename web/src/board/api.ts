import { url } from "../api/client";
import type { Answer } from "../api/types";
import type { Tone } from "../ui";

export const lanes = [
  { value: "backlog", label: "Backlog", tone: "neutral" },
  { value: "in-progress", label: "In progress", tone: "accent" },
  { value: "testing", label: "Testing", tone: "warn" },
  { value: "done", label: "Done", tone: "good" },
] as const satisfies { value: string; label: string; tone: Tone }[];

export type LaneLook = (typeof lanes)[number];

export type Team = Pick<Answer<"/api/teams">["teams"][number], "id" | "roles">;
export type LanePage = Answer<"/api/teams/{team}/tickets">["lanes"][number];
export type Ticket = LanePage["tickets"][number];

export const nameOf = ({ id, number }: Pick<Ticket, "id" | "number">) => (number === null ? id : `#${number}`);

export const ticketsRoute = (team: string) => url`/api/teams/${team}/tickets`;

export const ticketRoute = (team: string, id: string) => ticketsRoute(team) + url`/${id}`;
