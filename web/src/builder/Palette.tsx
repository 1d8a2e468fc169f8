import { grouped, type Format } from "./draft";
import { groups, isKind, kinds, type Kind } from "./kinds";

/** The type of the data that a palette entry is dragged as. */
export const draggedKind = "application/x-rein-kind";

export function Palette({ palette, onAdd }: { palette: Format["palette"]; onAdd: (kind: Kind) => void }) {
  const offered = Object.keys(kinds)
    .filter(isKind)
    .filter((kind) => palette[kind]);
  const byGroup = grouped(offered, (kind) => kinds[kind].group);
  return (
    <section className="palette" aria-label="Palette">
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
  );
}
