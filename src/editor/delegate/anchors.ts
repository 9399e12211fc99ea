import * as vscode from 'vscode';
import { Emitter } from '../../core/emitter.ts';
import { Owner } from '../../core/owner.ts';
import type { Ledger } from '../../tasks/ledger.ts';
import { type Edit, moveSpan, type Span } from '../../tasks/span.ts';

/** Each holds a copy of its file's text, so the oldest are let go. */
const MAX_ANCHORS = 100;

/** Delegated selections, as places in one version of a document's text. A lost one is undefined. */
export interface Anchor {
  readonly uri: vscode.Uri;
  readonly text: string;
  readonly spans: readonly (Span | undefined)[];
}

export const anchorAt = (document: vscode.TextDocument, ranges: readonly vscode.Range[]): Anchor => ({
  uri: document.uri,
  text: document.getText(),
  spans: ranges.map(({ start, end }) => ({ start: document.offsetAt(start), end: document.offsetAt(end) })),
});

const rewrite = ({ text }: Anchor, now: string): Edit[] => [{ start: 0, end: text.length, text: now }];

/** Follows the selections of this window's tasks through every edit, the user's and the agent's. */
export class Anchors extends Owner {
  readonly #byTask = new Map<string, Anchor>();
  readonly #moved = new Emitter();
  readonly onMove = this.#moved.on;

  constructor(private readonly ledger: Pick<Ledger, 'find'>) {
    super();
    this.own(vscode.workspace.onDidChangeTextDocument((change) => this.#follow(change)));
    this.own(vscode.workspace.onDidOpenTextDocument((document) => this.in(document)));
    this.own(
      vscode.workspace.onDidCloseTextDocument((document) => {
        // The next untitled editor gets the same name.
        if (document.isUntitled && document.isClosed)
          for (const [taskId] of this.#held(document)) this.#byTask.delete(taskId);
      }),
    );
  }

  add(taskId: string, anchor: Anchor | undefined): void {
    if (!anchor) return;
    this.#byTask.set(taskId, anchor);
    // Its document may have changed while the instruction was typed.
    const document = vscode.workspace.textDocuments.find(({ uri }) => `${uri}` === `${anchor.uri}`);
    if (document) this.in(document);
    for (const oldest of [...this.#byTask.keys()].slice(0, -MAX_ANCHORS)) this.#byTask.delete(oldest);
  }

  /** For a task that runs in place of another. */
  copy(fromTaskId: string, toTaskId: string): void {
    this.add(toTaskId, this.#byTask.get(fromTaskId));
  }

  /** Where a session's first delegated selection is now. Undefined once that cannot be known. */
  async locate(
    sessionId: string,
  ): Promise<{ document: vscode.TextDocument; range: vscode.Range } | undefined> {
    const taskId = this.ledger.find(sessionId)?.id ?? '';
    const uri = this.#byTask.get(taskId)?.uri;
    const document = uri && (await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined));
    const range = document && this.in(document).get(taskId)?.[0];
    return range && { document, range };
  }

  /** The selections in a document, by task. Catches up with what changed while it was closed. */
  in(document: vscode.TextDocument): Map<string, (vscode.Range | undefined)[]> {
    this.#move(document, rewrite);
    const rangeOf = (span?: Span) =>
      span && new vscode.Range(document.positionAt(span.start), document.positionAt(span.end));
    return new Map(this.#held(document).map(([taskId, { spans }]) => [taskId, spans.map(rangeOf)]));
  }

  #follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const edits = contentChanges.map(({ rangeOffset: start, rangeLength, text }) => ({
      start,
      end: start + rangeLength,
      text,
    }));
    // A change of line endings comes with no edits, and those of an undo may build on one another.
    const areApart = edits.length > 0 && edits.every(({ end }, at) => end <= (edits[at - 1]?.start ?? end));
    const hasMoved = this.#move(document, (anchor, now) => (areApart ? edits : rewrite(anchor, now)));
    if (hasMoved) this.#moved.emit();
  }

  #move(document: vscode.TextDocument, editsSince: (anchor: Anchor, now: string) => Edit[]): boolean {
    const held = this.#held(document);
    const text = held[0] ? document.getText() : '';
    const behind = held.filter(([, anchor]) => anchor.text !== text);
    for (const [taskId, anchor] of behind) {
      const edits = editsSince(anchor, text);
      const spans = anchor.spans.map((span) => span && moveSpan(span, anchor.text, edits));
      this.#byTask.set(taskId, { uri: anchor.uri, text, spans });
    }
    return behind.length > 0;
  }

  #held({ uri }: vscode.TextDocument): [string, Anchor][] {
    return [...this.#byTask].filter(([, anchor]) => `${anchor.uri}` === `${uri}`);
  }
}
