import { Play } from "lucide-react";
import { Button, ErrorNotice, Notice } from "../ui";
import { useOutlook } from "./StartDialog";

/** Why an unfinished item is not being worked on, and the way on. */
export function Halt({ item, onCarryOn }: { item: string; onCarryOn: () => void }) {
  const { data, error } = useOutlook(item);
  return (
    <>
      {data?.stopped && (
        <Notice tone="bad">
          <p className="verbatim">Its run stopped: {data.stopped}</p>
        </Notice>
      )}
      {data?.obstacle && !data.stopped?.includes(data.obstacle) && (
        <Notice tone="warn">
          <p className="verbatim">It cannot go on as things stand: {data.obstacle}</p>
        </Notice>
      )}
      <ErrorNotice error={error} />
      <div className="row">
        <Button variant="primary" icon={Play} onClick={onCarryOn}>
          Carry on
        </Button>
      </div>
    </>
  );
}
