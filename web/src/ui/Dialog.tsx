import { X } from "lucide-react";
import { useEffect, useId, useRef, type FormEvent, type ReactNode } from "react";
import { useLocked } from "../api/token";
import { Button } from "./Button";
import { focusNearest, lineageOf } from "./focus";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Called, once the fields are valid, with the value of the submit button that was used. */
  onSubmit?: (button: string) => void;
  /** What is typed in it. Closing the dialog keeps that, so a button offers to discard it. */
  draft?: { kept: boolean; discard: () => void };
  actions?: ReactNode;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, draft, actions, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  // Even when it is hidden, an open modal would keep every click and key from the form that asks for the token.
  const locked = useLocked();
  useEffect(() => {
    if (locked) return dialog.current?.close();
    const opener = lineageOf(document.activeElement);
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => focusNearest(opener);
  }, [locked]);
  const submit = (event: FormEvent) => {
    event.preventDefault();
    event.stopPropagation();
    onSubmit?.((event.nativeEvent as SubmitEvent).submitter?.getAttribute("value") ?? "");
  };
  const discard = () => {
    draft?.discard();
    onClose();
  };
  return (
    <dialog ref={dialog} className="dialog nokey" aria-labelledby={heading} onClose={locked ? undefined : onClose}>
      <form className="stack" onSubmit={submit}>
        <div className="row dialog-head">
          <h2 id={heading} className="grow" title={title}>
            {title}
          </h2>
          <Button variant="quiet" icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
        {actions && (
          <footer className="row wrap">
            {draft?.kept && (
              <Button variant="quiet" className="discard" onClick={discard}>
                Discard
              </Button>
            )}
            {actions}
          </footer>
        )}
      </form>
    </dialog>
  );
}
