import { useEffect, useLayoutEffect, useRef, useState, type DragEvent, type KeyboardEvent } from "react";
import { count } from "../format";
import { Badge, focusIsFree, Pager } from "../ui";
import { labelOf, lanes, nameOf, refOf, type LaneLook, type LanePage, type Place, type Ticket } from "./api";

export const pageSize = 50;

/** What can be done with a ticket, and to which it is being done. */
export interface Handling {
  touched?: Place;
  /** Whether a ticket's dialog has the focus. */
  covered: boolean;
  dragged?: Ticket;
  drag: (ticket?: Ticket) => void;
  open: (ticket: Ticket) => void;
  move: (ticket: Ticket, to: LaneLook) => void;
}

interface LaneProps {
  look: LaneLook;
  page: LanePage;
  handling: Handling;
  offset: number;
  onPage: (offset: number) => void;
}

export function Lane({ look, page, handling, offset, onPage }: LaneProps) {
  const [over, setOver] = useState(false);
  const { dragged } = handling;
  const takes = dragged !== undefined && dragged.stage !== look.value;
  const pastTheEnd = offset > 0 && offset >= page.total;
  useEffect(() => {
    if (pastTheEnd) onPage(0);
  }, [pastTheEnd, onPage]);

  const hover = (event: DragEvent) => {
    if (takes) event.preventDefault();
    setOver(takes);
  };
  const drop = (event: DragEvent) => {
    event.preventDefault();
    setOver(false);
    handling.drag(undefined);
    if (takes) handling.move(dragged, look);
  };
  return (
    <section
      className={`lane tone-${look.tone} ${over && takes ? "over" : ""}`}
      aria-label={look.label}
      onDragEnter={hover}
      onDragOver={hover}
      onDragLeave={() => setOver(false)}
      onDrop={drop}
    >
      <header className="row">
        <h2>{look.label}</h2>
        <span className="muted small">{count(page.total)}</span>
      </header>
      <ul key={offset}>
        {page.tickets.map((ticket) => (
          <Card key={ticket.id} ticket={ticket} handling={handling} />
        ))}
      </ul>
      <Pager offset={offset} size={pageSize} total={page.total} onChange={onPage} />
    </section>
  );
}

const directions: Record<string, [across: number, down: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The card next to one, passing over empty lanes. */
function neighbour(card: HTMLElement, across: number, down: number): HTMLElement | undefined {
  const columns = [...document.querySelectorAll(".lane")]
    .map((lane) => [...lane.querySelectorAll<HTMLElement>(".ticket")])
    .filter((cards) => cards.length > 0);
  const column = columns.findIndex((cards) => cards.includes(card));
  const row = columns[column]?.indexOf(card) ?? 0;
  const cards = columns[column + across] ?? [];
  return cards[Math.min(row + down, cards.length - 1)];
}

function Card({ ticket, handling }: { ticket: Ticket; handling: Handling }) {
  const element = useRef<HTMLDivElement>(null);
  const touched = handling.touched !== undefined && refOf(handling.touched) === refOf(ticket);
  // In its new lane a ticket is a new element, and the focus fell to the body with the old one.
  useLayoutEffect(() => {
    if (touched && focusIsFree()) element.current?.focus();
  }, [touched, handling.covered]);

  const press = (event: KeyboardEvent<HTMLElement>) => {
    const direction = directions[event.key];
    const opens = event.key === "Enter" || event.key === " ";
    if (event.altKey || event.ctrlKey || event.metaKey || !(direction || opens)) return;
    event.preventDefault();
    if (!direction) return handling.open(ticket);
    if (!event.shiftKey) return neighbour(event.currentTarget, ...direction)?.focus();
    const to = lanes[lanes.findIndex(({ value }) => value === ticket.stage) + direction[0]];
    if (to && to.value !== ticket.stage) handling.move(ticket, to);
  };
  const lift = (event: DragEvent) => {
    event.dataTransfer.setData("text/plain", ticket.id);
    event.dataTransfer.effectAllowed = "move";
    handling.drag(ticket);
  };
  // Firefox does not drag a button element.
  return (
    <li>
      <div
        ref={element}
        role="button"
        tabIndex={0}
        draggable
        className={`ticket card ${handling.dragged && refOf(handling.dragged) === refOf(ticket) ? "dragged" : ""}`}
        aria-describedby="board-keys"
        onClick={() => handling.open(ticket)}
        onKeyDown={press}
        onDragStart={lift}
        onDragEnd={() => handling.drag(undefined)}
      >
        <span className="ticket-title">{ticket.title}</span>
        <span className="row wrap">
          <span className="muted small truncate">{nameOf(ticket)}</span>
          {ticket.owner && (
            <Badge>
              <span className="truncate">{ticket.owner}</span>
            </Badge>
          )}
          {ticket.also_in.length > 0 && (
            <Badge tone="warn" title={`Another file of this name is in ${ticket.also_in.map(labelOf).join(", ")}`}>
              Same name
            </Badge>
          )}
          {ticket.error && (
            <Badge tone="bad" title={ticket.error}>
              Unreadable
            </Badge>
          )}
        </span>
      </div>
    </li>
  );
}
