import { X } from "lucide-react";
import { createStore, useStore } from "../store";
import type { Tone } from "./Badge";
import { Button } from "./Button";

interface Toast {
  id: number;
  text: string;
  tone: Tone;
}

const toasts = createStore<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((shown) => shown.id !== id));

/** Says something in passing. Bad news stays until it is dismissed. */
export function toast(text: string, tone: Tone = "good") {
  const id = ++lastId;
  toasts.set([...toasts.get().slice(-3), { id, text, tone }]);
  if (tone !== "bad") setTimeout(() => dismiss(id), 4000);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, text, tone }) => (
        <div key={id} className={`toast card row tone-${tone}`}>
          <span className="grow">{text}</span>
          <Button variant="quiet" icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
