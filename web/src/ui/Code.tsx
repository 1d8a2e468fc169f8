export function Code({ text }: { text: string }) {
  return <pre className="code">{text}</pre>;
}
