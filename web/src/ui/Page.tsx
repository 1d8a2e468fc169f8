import { useEffect, type ReactNode } from "react";

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · rein`;
  }, [title]);
}

/** A page that scrolls. One that fills the window, such as a canvas, lays itself out and calls useTitle. */
export function Page({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  useTitle(title);
  return (
    <div className="page">
      <header className="page-head">
        <h1 className="grow">{title}</h1>
        {actions}
      </header>
      {children}
    </div>
  );
}
