import { useEffect, useRef, useState } from "react";
import { asError } from "../api/client";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import { toast } from "../ui";
import { labelOf, nameOf, refOf, ticketRoute, ticketsRoute, type Lanes, type Ticket } from "./api";

export type Change = Pick<Ticket, "stage"> | Pick<Ticket, "owner">;

const rank = ({ number }: Ticket) => number ?? 2 ** 30;

/** The board as it will be when a ticket has been changed. */
function withChanged({ lanes }: Lanes, before: Ticket, after: Ticket): Lanes {
  return {
    lanes: lanes.map(({ name, total, tickets }) => {
      const others = tickets.filter((ticket) => refOf(ticket) !== refOf(before));
      const order = name === "done" ? -1 : 1;
      const now = name === after.stage ? [...others, after].sort((a, b) => order * (rank(a) - rank(b))) : others;
      return { name, total: total + now.length - tickets.length, tickets: now };
    }),
  };
}

/**
 * A team's tickets, and changes to them. A change shows at once, so that the next key finds the ticket in its new place.
 * The server gets the changes one at a time, and the board is not read again until it has had them all.
 */
export function useTickets(team: string, search: URLSearchParams) {
  const [unsent, setUnsent] = useState(0);
  const query = useFiles<Lanes>(unsent > 0 ? null : `${ticketsRoute(team)}?${search}`);
  const [guess, setGuess] = useState<{ over: Lanes; board: Lanes }>();
  const board = guess && guess.over === query.data ? guess.board : query.data;
  const queue = useRef({ last: Promise.resolve(), length: 0, refused: new Set<string>() });
  const saving = unsent > 0;
  useEffect(() => {
    if (!saving) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [saving]);

  /** Returns the ticket as it will be. */
  const change = (ticket: Ticket, to: Change): Ticket => {
    if (!query.data || !board) return ticket;
    if ("stage" in to && ticket.also_in.includes(to.stage)) {
      toast(`${nameOf(ticket)} was not moved: ${labelOf(to.stage)} has another file named ${ticket.id}.md`, "bad");
      return ticket;
    }
    const after = { ...ticket, ...to };
    const route = ticketRoute(team, ticket);
    const sending = queue.current;
    const send = async () => {
      try {
        // After a refusal, the ticket is not where its later changes expect it.
        if (sending.refused.has(ticket.id)) return;
        await ("stage" in to ? postChange(`${route}/move`, { to: to.stage }) : postChange(`${route}/assign`, to));
      } catch (error) {
        sending.refused.add(ticket.id);
        setGuess(undefined);
        toast(`${nameOf(ticket)} was not ${"stage" in to ? "moved" : "assigned"}: ${asError(error).message}`, "bad");
      } finally {
        setUnsent(--sending.length);
        if (sending.length === 0) sending.refused.clear();
      }
    };
    setGuess({ over: query.data, board: withChanged(board, ticket, after) });
    setUnsent(++sending.length);
    sending.last = sending.last.then(send);
    return after;
  };
  return { query: { ...query, data: board }, change, saving };
}
