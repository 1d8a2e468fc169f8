import { useState, type KeyboardEvent } from "react";
import { Overview } from "../graph";
import { grouped, type Format } from "./draft";
import { groups, isKind, kinds, type Kind } from "./kinds";

/** The type of the data that a palette entry is dragged as. */
export const draggedKind = "application/x-rein-kind";

export function Palette({ palette, onAdd }: { palette: Format["palette"]; onAdd: (kind: Kind) => void }) {
  const offered = Object.keys(kinds)
    .filter(isKind)
    .filter((kind) => palette[kind]);
  const byGroup = grouped(offered, (kind) => kinds[kind].group);
  // The palette is one stop for Tab, and the arrows move within it.
  const [current, setCurrent] = useState(offered[0]);
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const at = buttons.findIndex((button) => button === event.target);
    const [next, previous] = [(at + 1) % buttons.length, at - 1];
    const to = { ArrowDown: next, ArrowRight: next, ArrowUp: previous, ArrowLeft: previous, Home: 0, End: -1 }[
      event.key
    ];
    if (to === undefined) return;
    event.preventDefault();
    buttons.at(to)?.focus();
  };
  return (
    <div className="tools">
      <section className="palette" aria-label="Palette" onKeyDown={move}>
        {groups.map((group) => (
          <div key={group} role="group" aria-label={group} className={`group-${group}`}>
            <h2>{group}</h2>
            {byGroup.get(group)?.map((kind) => {
              const { icon: Icon, label } = kinds[kind];
              return (
                <button
                  key={kind}
                  type="button"
                  title={palette[kind]}
                  tabIndex={kind === current ? 0 : -1}
                  onFocus={() => setCurrent(kind)}
                  draggable
                  onDragStart={(event) => event.dataTransfer.setData(draggedKind, kind)}
                  onClick={() => onAdd(kind)}
                >
                  <span className="box-icon">
                    <Icon />
                  </span>
                  {label}
                </button>
              );
            })}
          </div>
        ))}
      </section>
      <Overview />
    </div>
  );
}
