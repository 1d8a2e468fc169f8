import { useEffect, type ReactNode } from "react";
import { createStore, useStore } from "../store";

/** How many questions wait for a person. Every page's title begins with it. */
export const waitingCount = createStore(0);

export function useTitle(title: string) {
  const waiting = useStore(waitingCount);
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · rein`;
  }, [title, waiting]);
}

interface PageProps {
  title: string;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** A page that scrolls. One that fills the window, such as a canvas, lays itself out and calls useTitle. */
export function Page({ title, actions, className = "", children }: PageProps) {
  useTitle(title);
  return (
    <div className={`page ${className}`}>
      <header className="page-head">
        <h1 className="grow">{title}</h1>
        {actions}
      </header>
      {children}
    </div>
  );
}
