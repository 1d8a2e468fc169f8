import { useEffect, useRef } from "react";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import { useAction } from "../api/hooks";
import type { Answer } from "../api/types";
import { Button, Code, Dialog, ErrorNotice, Loaded, Markdown, Section, Select, TextArea, toast, useDraft } from "../ui";
import { lanes, nameOf, ticketRoute, ticketsRoute, type LaneLook, type Team, type Ticket } from "./api";

interface TicketProps {
  team: Team;
  ticket: Ticket;
  onMove: (ticket: Ticket, to: LaneLook) => void;
  onClose: () => void;
}

/** The owners of a team that has no roles. */
const customaryOwners = ["dev", "devops", "lead", "test"];

const ownersOf = ({ roles }: Team) => (roles.length > 0 ? roles : customaryOwners);

export function TicketDialog({ team, ticket, onMove, onClose }: TicketProps) {
  const route = ticketRoute(team.id, ticket.id);
  const query = useFiles<Answer<"/api/teams/{team}/tickets/{ticket}">>(route);
  const { stage, owner, title } = query.data ?? ticket;
  const assign = useAction((role: string) => postChange(`${route}/assign`, { owner: role }));
  const owners = ownersOf(team);
  // On the choice of lane, an arrow key that was meant to scroll would move the ticket.
  const textBox = useRef<HTMLDivElement>(null);
  useEffect(() => textBox.current?.focus(), []);
  const move = (name: string) => {
    const to = lanes.find(({ value }) => value === name);
    if (to) onMove(ticket, to);
  };
  return (
    <Dialog title={ticket.number === null ? title : `${nameOf(ticket)} ${title}`} onClose={onClose}>
      <div className="ticket-fields">
        <Select label="Lane" options={lanes} value={stage} onChange={move} />
        <Select
          label="Owner"
          options={owners.includes(owner) ? owners : [{ value: owner, label: owner || "Nobody" }, ...owners]}
          value={owner}
          onChange={assign.run}
        />
      </div>
      <ErrorNotice error={assign.error ?? (query.data && query.error)} />
      <div ref={textBox} className="ticket-text" role="group" aria-label="Text" tabIndex={0}>
        <Loaded query={query}>{({ text }) => <Markdown text={text} />}</Loaded>
      </div>
      {stage !== "done" && ticket.number !== null && (
        <Section title="To have it planned, done and reviewed, run this in the project">
          <Code text={`rein work start --team-id ${team.id} --ticket ${ticket.number}`} />
        </Section>
      )}
    </Dialog>
  );
}

interface NewTicketProps {
  team: Team;
  onMade: (id: string) => void;
  onClose: () => void;
}

export function NewTicketDialog({ team, onMade, onClose }: NewTicketProps) {
  const draft = useDraft(`ticket ${team.id}`, { request: "", owner: "" });
  const { request, owner } = draft.value;
  const add = useAction(async () => {
    const made = await postChange<Answer<"/api/teams/{team}/tickets", "post">>(ticketsRoute(team.id), {
      request,
      owner,
    });
    draft.accept();
    toast(`Added ${nameOf(made.ticket)} for ${made.owner}`);
    onMade(made.ticket.id);
    onClose();
  });
  return (
    <Dialog
      title={`New ticket for ${team.id}`}
      onClose={onClose}
      onSubmit={() => add.run()}
      draft={draft}
      actions={
        <Button type="submit" variant="primary" busy={add.busy}>
          Add to the backlog
        </Button>
      }
    >
      <TextArea
        label="Request"
        hint="Its first line is the title."
        required
        rows={6}
        value={request}
        onChange={(request) => draft.set({ request, owner })}
      />
      <Select
        label="Owner"
        options={[{ value: "", label: "The team's default" }, ...ownersOf(team)]}
        value={owner}
        onChange={(owner) => draft.set({ request, owner })}
      />
      <ErrorNotice error={add.error} />
    </Dialog>
  );
}
