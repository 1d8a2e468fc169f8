description: A note that is made up is caught, and the editor can send the digest back
inputs: {inbox: notes}
files:
  notes/boiler.md: The boiler is fixed.
  notes/tax.md: The tax form is due on Friday.

replies:
  writer:
    - "## Done\n- `roof.md` | The roof is mended."
    - "## Done\n- `boiler.md` | It is fixed."
    - "## Needs me\n- `tax.md` | Send the form by Friday.\n\n## Done\n- `boiler.md` | It is fixed."
  editor:
    - "VERDICT: redo\nThe tax form is missing."
    - "VERDICT: ok"

expect:
  steps: [notes, written: true, writer: gate failed, writer, editor: redo, writer, editor, digest]
  result: |
    ## Needs me
    - `tax.md` | Send the form by Friday.

    ## Done
    - `boiler.md` | It is fixed.
