import { Component, type ReactNode } from "react";
import { asError } from "../api/client";
import { ErrorState } from "../ui";

/** Keeps a page that throws from taking the navigation with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(thrown: unknown) {
    return { error: asError(thrown) };
  }

  render() {
    const { error } = this.state;
    return error ? <ErrorState error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children;
  }
}
