import { CodeXml } from "lucide-react";
import { useEffect, useLayoutEffect, useReducer, useRef, useState, type ReactNode } from "react";
import { asError, get, url } from "../api/client";
import { changes, pause } from "../api/events";
import { count, revealed } from "../format";
import { Button, Code, ErrorNotice, Markdown } from "../ui";
import type { Excerpt } from "./types";

const followMs = 300;
const kibibytes = (bytes: number) => `${count(Math.ceil(bytes / 1024))} KiB`;

/** A text may end in part of a character, which is never sent. */
const hasMore = ({ next, size }: Excerpt) => size - next > 3;

/** A text, drawn as Markdown only if a model wrote it or a person asks, since that drops and changes characters. */
export function Prose({ excerpt, markdown }: { excerpt: Excerpt; markdown: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const formatted = chosen ?? markdown;
  const text = revealed(excerpt.text.replace(colourCodes, ""));
  return (
    <div className="prose">
      <Button
        variant="quiet"
        icon={CodeXml}
        label="Exact text"
        aria-pressed={!formatted}
        onClick={() => setChosen(!formatted)}
      />
      {formatted ? <Markdown text={text} /> : <Code text={text} />}
      {hasMore(excerpt) && (
        <p className="muted small">
          This is the first {kibibytes(excerpt.next)} of {kibibytes(excerpt.size)}. <code>rein show</code> prints it
          all.
        </p>
      )}
    </div>
  );
}

/** Why something failed. A long reason ends in a program's last words, so its first line and its end are in view. */
export function Reason({ text }: { text: string }) {
  const [first, ...rest] = text.trim().split("\n");
  return (
    <div className="reason">
      <p className="verbatim">{first}</p>
      {rest.length > 0 && <Log text={rest.join("\n")} />}
    </div>
  );
}

interface TextSource {
  run: string;
  seq: number;
  name: "log" | "prompt" | "answer" | "diff";
  /** The pass is in flight, so the text may grow. */
  growing: boolean;
}

/** Reads a text from where it left off: all of a log, and of the others a stretch for each call of more. */
function usePassText({ run, seq, name, growing }: TextSource) {
  const [read, setRead] = useState<Excerpt>();
  const [error, setError] = useState<Error>();
  const [asked, more] = useReducer((n: number) => n + 1, 0);
  const next = useRef(0);
  useEffect(() => {
    const controller = new AbortController();
    const readOn = async () => {
      const piece = await get<Excerpt>(
        url`/api/runs/${run}/passes/${seq}/${name}?from=${next.current}`,
        controller.signal,
      );
      if (controller.signal.aborted) return false;
      next.current = piece.next;
      setError(undefined);
      setRead((last) => (last && !piece.text ? last : { ...piece, text: (last?.text ?? "") + piece.text }));
      return name === "log" ? growing || hasMore(piece) : growing && piece.size === 0;
    };
    const failed = (thrown: unknown) => {
      if (!growing && !controller.signal.aborted) setError(asError(thrown));
      return growing;
    };
    void (async () => {
      while (!controller.signal.aborted && (await readOn().catch(failed))) await pause(followMs);
    })();
    return () => controller.abort();
  }, [run, seq, name, growing, asked]);
  useEffect(() => error && changes.subscribe(more), [error]); // a reconnection retries
  return { read, error, more };
}

type PassTextProps = TextSource & { empty: ReactNode; children?: (text: string) => ReactNode };

export function PassText(props: PassTextProps) {
  return <Text key={`${props.run} ${props.seq} ${props.name}`} {...props} />;
}

function Text({ empty, children = (text) => <Code text={text} />, ...source }: PassTextProps) {
  const { read, error, more } = usePassText(source);
  return (
    <>
      {read && (read.text ? children(read.text) : <div className="muted">{empty}</div>)}
      <ErrorNotice error={error} />
      {read && hasMore(read) && source.name !== "log" && (
        <Button onClick={more}>Show more ({kibibytes(read.size - read.next)} left)</Button>
      )}
    </>
  );
}

// eslint-disable-next-line no-control-regex -- a terminal's colour codes are what it removes
const colourCodes = /\u001b\[[0-9;?]*[A-Za-z]/g;

/** Output that keeps its end in view, unless the reader has scrolled up. */
export function Log({ text }: { text: string }) {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  return (
    <pre
      ref={box}
      className="code log"
      role="log"
      aria-live="off"
      aria-label="Output"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < 24)
      }
    >
      {text.replace(colourCodes, "")}
    </pre>
  );
}
