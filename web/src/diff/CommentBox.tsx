import { Trash2 } from "lucide-react";
import { useEffect, useRef, type KeyboardEvent } from "react";
import { createStore, useStore } from "../store";
import { Button, TextArea } from "../ui";
import { keyOf, placeOf, useComments, type Line } from "./comments";

/** The line that was last chosen in this tab. A box that appears for any other reason leaves the focus alone. */
export const chosenLine = createStore("");

export function CommentBox({ run, line }: { run: string; line: Line }) {
  const comments = useComments(run);
  const box = useRef<HTMLDivElement>(null);
  const chosen = useStore(chosenLine) === keyOf(line);
  useEffect(() => {
    if (!chosen) return;
    box.current?.querySelector("textarea")?.focus();
    chosenLine.set("");
  }, [chosen]);
  const comment = comments.find(line);
  if (!comment) return null;

  const leave = (remove: boolean) => {
    const numbers = box.current?.closest("tr")?.previousElementSibling?.querySelectorAll<HTMLElement>(".line-number");
    numbers?.[line.removed ? 0 : numbers.length - 1]?.focus();
    if (remove) comments.remove(line);
  };
  const onKeyDown = ({ key, ctrlKey, metaKey, nativeEvent }: KeyboardEvent) => {
    if (nativeEvent.isComposing) return;
    if (key === "Escape" || (key === "Enter" && (ctrlKey || metaKey))) leave(!comment.text.trim());
  };
  return (
    <div ref={box} className="line-comment" onKeyDown={onKeyDown}>
      <TextArea
        label={`Your comment on ${placeOf(line)}`}
        hideLabel
        rows={2}
        placeholder="What should change here?"
        hint="Kept as you type, and sent with your other comments."
        value={comment.text}
        onChange={(text) => comments.write({ ...comment, text })}
      />
      <Button variant="quiet" icon={Trash2} label="Delete this comment" onClick={() => leave(true)} />
    </div>
  );
}
