import type { ComponentProps, ReactNode } from "react";
import { useAction } from "../api/hooks";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { ErrorNotice } from "./states";

interface AskProps extends Pick<ComponentProps<typeof Dialog>, "title" | "draft"> {
  confirm: string;
  variant?: "primary" | "danger";
  /** False until the person can know what it would do. */
  ready?: boolean;
  perform: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Says what an action will do, and does it on a yes. A refusal, such as for want of trust, is shown in the dialog. */
export function Ask({ confirm, variant = "primary", ready = true, perform, onClose, children, ...dialog }: AskProps) {
  const action = useAction(() => perform().then(onClose));
  const actions = (
    <>
      <Button onClick={onClose}>Not now</Button>
      <Button type="submit" variant={variant} disabled={!ready} busy={action.busy}>
        {confirm}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} onClose={onClose} onSubmit={() => ready && action.run()} actions={actions}>
      {children}
      <ErrorNotice error={action.error} />
    </Dialog>
  );
}
