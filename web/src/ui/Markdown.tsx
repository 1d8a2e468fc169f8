import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { Fragment, memo, type ReactNode } from "react";
import { Code } from "./Code";

/** Past this, parsing could hold up the page. */
const longestParsed = 50_000;
const deepest = 40;

/** Markdown as React elements, never as HTML: tags stay text, and images are not fetched. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const tokens = parse(text);
  return tokens ? <div className="markdown">{render(tokens)}</div> : <Code text={text} />;
});

function parse(text: string): Token[] | undefined {
  if (text.length > longestParsed || /^\s*(\{|\[\s*[{"])/.test(text)) return undefined;
  try {
    const tokens = lexer(text);
    return deeperThan(deepest, tokens) ? undefined : tokens;
  } catch {
    return undefined; // nested too deeply even to parse
  }
}

function deeperThan(levels: number, tokens: Token[]): boolean {
  return (tokens as { tokens?: Token[]; items?: Token[] }[]).some(
    (token) => levels === 0 || deeperThan(levels - 1, token.items ?? token.tokens ?? []),
  );
}

function render(tokens: Token[]): ReactNode {
  return tokens.map((token, i) => <Fragment key={i}>{element(token as MarkedToken)}</Fragment>);
}

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
      return null;
    case "heading":
      return token.depth <= 2 ? <h3>{render(token.tokens)}</h3> : <h4>{render(token.tokens)}</h4>;
    case "paragraph":
      return <p>{render(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return <token.type>{render(token.tokens)}</token.type>;
    case "br":
    case "hr":
      return <token.type />;
    case "code":
      return <Code text={token.text} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return list(token);
    case "table":
      return table(token);
    case "link":
    case "image":
      return link(token);
    case "text":
      return token.tokens ? render(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function link(token: Tokens.Link | Tokens.Image) {
  if (!/^https?:\/\//i.test(token.href)) return token.raw;
  return (
    <a href={token.href} title={token.href} target="_blank" rel="noreferrer">
      {token.text || token.href}
    </a>
  );
}

function list(token: Tokens.List) {
  const items = token.items.map((item, i) => <li key={i}>{render(item.tokens)}</li>);
  return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
}

function table({ header, rows }: Tokens.Table) {
  return (
    <table className="table">
      <thead>
        <tr>
          {header.map((cell, i) => (
            <th key={i}>{render(cell.tokens)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, i) => (
          <tr key={i}>
            {row.map((cell, j) => (
              <td key={j}>{render(cell.tokens)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
