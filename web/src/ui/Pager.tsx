import { ChevronLeft, ChevronRight } from "lucide-react";
import { useRef } from "react";
import { count } from "../format";
import { Button } from "./Button";

interface PagerProps {
  offset: number;
  size: number;
  /** How many there are in all; or, where that is not known, whether there are more. */
  total: number | boolean;
  onChange: (offset: number) => void;
}

/** Scrolls back to where a list starts, if that has gone off the top of any box around it. */
function rewind(list: HTMLElement) {
  list.scrollTop = 0;
  for (let box = list.parentElement; box; box = box.parentElement) {
    box.scrollTop -= Math.max(box.getBoundingClientRect().top - list.getBoundingClientRect().top, 0);
  }
}

/** Put it in the element that holds its list: a new page is shown from the top of that. */
export function Pager({ offset, size, total, onChange }: PagerProps) {
  const pager = useRef<HTMLDivElement>(null);
  const turn = (to: number) => {
    if (pager.current?.parentElement) rewind(pager.current.parentElement);
    onChange(to);
  };
  const known = typeof total === "number";
  const more = known ? offset + size < total : total;
  if (offset === 0 && !more) return null;
  return (
    <div ref={pager} className="row pager">
      <span className="muted small">
        {known && offset < total
          ? `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}`
          : `Page ${Math.floor(offset / size) + 1}`}
      </span>
      <Button
        icon={ChevronLeft}
        label="Previous page"
        disabled={offset === 0}
        onClick={() => turn(Math.max(offset - size, 0))}
      />
      <Button icon={ChevronRight} label="Next page" disabled={!more} onClick={() => turn(offset + size)} />
    </div>
  );
}
