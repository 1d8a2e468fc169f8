import { ChevronLeft, ChevronRight } from "lucide-react";
import { count } from "../format";
import { Button } from "./Button";

interface PagerProps {
  offset: number;
  size: number;
  /** How many there are in all; or, where that is not known, whether there are more. */
  total: number | boolean;
  onChange: (offset: number) => void;
}

export function Pager({ offset, size, total, onChange }: PagerProps) {
  const known = typeof total === "number";
  const more = known ? offset + size < total : total;
  if (offset === 0 && !more) return null;
  return (
    <div className="row pager">
      <span className="muted small">
        {known && offset < total
          ? `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}`
          : `Page ${Math.floor(offset / size) + 1}`}
      </span>
      <Button
        icon={ChevronLeft}
        label="Previous page"
        disabled={offset === 0}
        onClick={() => onChange(Math.max(offset - size, 0))}
      />
      <Button icon={ChevronRight} label="Next page" disabled={!more} onClick={() => onChange(offset + size)} />
    </div>
  );
}
