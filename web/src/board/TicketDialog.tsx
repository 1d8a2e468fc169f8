import { Play } from "lucide-react";
import { useEffect, useRef } from "react";
import { useFiles } from "../api/files";
import type { Answer } from "../api/types";
import { Button, Dialog, ErrorNotice, Loaded, Markdown, Select } from "../ui";
import { lanes, nameOf, ownersOf, ticketRoute, type Team, type Ticket } from "./api";
import type { Change } from "./useTickets";

interface TicketProps {
  team: Team;
  ticket: Ticket;
  /** Whether the ticket's file has yet to get where the board shows it. */
  saving: boolean;
  onChange: (to: Change) => void;
  onStart: () => void;
  onClose: () => void;
}

export function TicketDialog({ team, ticket, saving, onChange, onStart, onClose }: TicketProps) {
  const query = useFiles<Answer<"/api/teams/{team}/tickets/{ticket}">>(saving ? null : ticketRoute(team.id, ticket));
  const { id, stage, owner, title } = ticket;
  const owners = ownersOf(team);
  // On the choice of lane, an arrow key that was meant to scroll would move the ticket.
  const textBox = useRef<HTMLDivElement>(null);
  useEffect(() => textBox.current?.focus(), []);
  const actions = stage !== "done" && (
    <Button icon={Play} disabled={saving} onClick={onStart}>
      Start work
    </Button>
  );
  // A new ticket's heading only repeats its file's name.
  const heading = `# ${id}\n`;
  return (
    <Dialog title={ticket.number === null ? title : `${nameOf(ticket)} ${title}`} onClose={onClose} actions={actions}>
      <div className="ticket-fields">
        <Select label="Lane" options={lanes} value={stage} onChange={(stage) => onChange({ stage })} />
        <Select
          label="Owner"
          options={owners.includes(owner) ? owners : [{ value: owner, label: owner || "Nobody" }, ...owners]}
          value={owner}
          onChange={(owner) => onChange({ owner })}
        />
      </div>
      <ErrorNotice error={query.data && query.error} />
      <div ref={textBox} className="ticket-text" role="group" aria-label="Text" tabIndex={0}>
        <Loaded query={query}>
          {({ text }) => <Markdown text={text.startsWith(heading) ? text.slice(heading.length) : text} />}
        </Loaded>
      </div>
    </Dialog>
  );
}
