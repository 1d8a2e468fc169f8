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
export type Lanes = Answer<"/api/teams/{team}/tickets">;
export type LanePage = Lanes["lanes"][number];
export type Ticket = LanePage["tickets"][number];

/** What tells a ticket from every other: two lanes may each have a file of one name. */
export type Place = Pick<Ticket, "id" | "stage">;

export const refOf = ({ id, stage }: Place) => `${stage}/${id}`;

export const nameOf = ({ id, number }: Pick<Ticket, "id" | "number">) => (number === null ? id : `#${number}`);

export const labelOf = (stage: string) => lanes.find(({ value }) => value === stage)?.label ?? stage;

/** The owners of a team that has no roles. */
const customaryOwners = ["dev", "devops", "lead", "test"];

export const ownersOf = ({ roles }: Team) => (roles.length > 0 ? roles : customaryOwners);

export const ticketsRoute = (team: string) => url`/api/teams/${team}/tickets`;

export const ticketRoute = (team: string, ticket: Place) => ticketsRoute(team) + url`/${refOf(ticket)}`;
