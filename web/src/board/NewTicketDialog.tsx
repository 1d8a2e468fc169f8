import { postChange } from "../api/events";
import { useAction } from "../api/hooks";
import type { Answer } from "../api/types";
import { Button, Dialog, ErrorNotice, Select, TextArea, toast, useDraft } from "../ui";
import { nameOf, ownersOf, ticketsRoute, type Place, type Team } from "./api";

interface NewTicketProps {
  team: Team;
  onMade: (ticket: Place) => void;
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
    onMade(made.ticket);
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
