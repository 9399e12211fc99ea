import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { Emitter } from '../../common/emitter.ts';
import type { AnchorFiles } from './anchor-files.ts';
import { moveSpan, type Span, type TextEdit } from './span.ts';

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

type ContentChanges = vscode.TextDocumentChangeEvent['contentChanges'];

/** An anchor in a later text of its document. Without the changes that led there, the two texts are compared. */
export function movedAnchor(anchor: Anchor, text: string, changes: ContentChanges = []): Anchor {
  if (anchor.text === text) return anchor;
  const given = changes.map(({ rangeOffset: start, rangeLength, text }) => ({
    start,
    end: start + rangeLength,
    text,
  }));
  // A change of line endings comes with no edits, and those of an undo may build on one another.
  const areApart = given.length > 0 && given.every(({ end }, at) => end <= (given[at - 1]?.start ?? end));
  const edits: TextEdit[] = areApart ? given : [{ start: 0, end: anchor.text.length, text }];
  return {
    uri: anchor.uri,
    text,
    spans: anchor.spans.map((span) => span && moveSpan(span, anchor.text, edits)),
  };
}

export const rangesOf = ({ spans }: Anchor, document: vscode.TextDocument): (vscode.Range | undefined)[] =>
  spans.map(
    (span) => span && new vscode.Range(document.positionAt(span.start), document.positionAt(span.end)),
  );

/** Follows the selections of this window's tasks through every edit, the user's and the agent's. */
export class Anchors extends DisposableStore {
  readonly #byTask = new LRUCache<string, Anchor>({
    max: MAX_ANCHORS,
    noDisposeOnSet: true,
    dispose: (_, taskId) => this.files.remove(taskId),
  });
  /** Those that have moved since they were saved. After a crash they are found by comparing texts. */
  readonly #unsaved = new Set<string>();
  readonly #moved = new Emitter();
  readonly onMove = this.#moved.on;

  constructor(private readonly files: Pick<AnchorFiles, 'read' | 'write' | 'remove'>) {
    super();
    this.own({ dispose: () => [...this.#unsaved].map((taskId) => this.save(taskId)) });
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

  /** Takes in what an earlier window saved. */
  async restore(): Promise<void> {
    for (const { taskId, uri, text, spans } of await this.files.read())
      if (!this.#byTask.has(taskId))
        this.add(taskId, { uri: vscode.Uri.parse(uri), text, spans: spans.map((span) => span ?? undefined) });
    this.#moved.emit();
  }

  save(taskId: string): void {
    const anchor = this.#byTask.peek(taskId);
    this.#unsaved.delete(taskId);
    // The next window gives an untitled editor's name to another.
    if (anchor && anchor.uri.scheme !== 'untitled')
      this.files.write({
        taskId,
        uri: `${anchor.uri}`,
        text: anchor.text,
        spans: anchor.spans.map((span) => span ?? null),
      });
  }

  remove(taskId: string): void {
    this.#byTask.delete(taskId);
  }

  add(taskId: string, anchor: Anchor | undefined): void {
    if (!anchor) return;
    this.#byTask.set(taskId, anchor);
    // Its document may have changed while the instruction was typed.
    const document = vscode.workspace.textDocuments.find(({ uri }) => `${uri}` === `${anchor.uri}`);
    if (document) this.in(document);
  }

  /** For a task that runs in place of another. */
  copy(fromTaskId: string, toTaskId: string): void {
    this.add(toTaskId, this.#byTask.get(fromTaskId));
    this.save(toTaskId);
    this.#moved.emit();
  }

  /** Where a task's first delegated selection is now. Undefined once that cannot be known. */
  async locate(taskId: string): Promise<{ document: vscode.TextDocument; range: vscode.Range } | undefined> {
    const uri = this.#byTask.get(taskId)?.uri;
    const document = uri && (await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined));
    const range = document && this.in(document).get(taskId)?.[0];
    return range && { document, range };
  }

  /** The selections in a document, by task. Catches up with what changed while it was closed. */
  in(document: vscode.TextDocument): Map<string, (vscode.Range | undefined)[]> {
    this.#move(document);
    return new Map(this.#held(document).map(([taskId, anchor]) => [taskId, rangesOf(anchor, document)]));
  }

  #follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (this.#move(document, contentChanges)) this.#moved.emit();
  }

  #move(document: vscode.TextDocument, changes?: ContentChanges): boolean {
    const held = this.#held(document);
    const text = held[0] ? document.getText() : '';
    const behind = held.filter(([, anchor]) => anchor.text !== text);
    for (const [taskId, anchor] of behind) {
      this.#byTask.set(taskId, movedAnchor(anchor, text, changes));
      this.#unsaved.add(taskId);
    }
    return behind.length > 0;
  }

  #held({ uri }: vscode.TextDocument): [string, Anchor][] {
    return [...this.#byTask.entries()].filter(([, anchor]) => `${anchor.uri}` === `${uri}`);
  }
}
