import { useId, type KeyboardEvent, type ReactNode } from "react";

interface TabsProps<Name extends string> {
  label: string;
  tabs: readonly Name[];
  value: Name;
  onChange: (tab: Name) => void;
  /** What the chosen tab shows. */
  children: ReactNode;
}

export function Tabs<Name extends string>({ label, tabs, value, onChange, children }: TabsProps<Name>) {
  const id = useId();
  const at = tabs.indexOf(value);
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const last = tabs.length - 1;
    const to = { ArrowLeft: at === 0 ? last : at - 1, ArrowRight: at === last ? 0 : at + 1, Home: 0, End: last }[
      event.key
    ];
    if (to === undefined) return;
    event.preventDefault();
    onChange(tabs[to] ?? value);
    event.currentTarget.querySelectorAll("button")[to]?.focus();
  };
  return (
    <>
      <div role="tablist" className="tabs" aria-label={label} onKeyDown={move}>
        {tabs.map((tab, i) => (
          <button
            key={tab}
            id={`${id}-${i}`}
            type="button"
            role="tab"
            aria-selected={i === at}
            aria-controls={id}
            tabIndex={i === at ? 0 : -1}
            onClick={() => onChange(tab)}
          >
            {tab}
          </button>
        ))}
      </div>
      <div id={id} role="tabpanel" className="tab-panel" aria-labelledby={`${id}-${at}`} tabIndex={0}>
        {children}
      </div>
    </>
  );
}
