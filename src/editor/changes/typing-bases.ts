import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { Emitter } from '../../common/emitter.ts';

const KEY = 'typingBases.v1';
/** An agent can edit a file while its window is closed. A longer text is stored only once the disk no longer has it. */
const STORED_AT_ONCE = 256_000;

type Stored = Record<string, { digest: string; text?: string } | undefined>;

export interface TypingBase {
  readonly text: string;
  /** False where the typing began unseen. The text is then only what the disk had when it was first seen. */
  readonly isExact: boolean;
  /** Of the text that the typing began from, where only that is known of it. */
  readonly digest?: string;
}

/**
 * What each open file held when its buffer and the disk last agreed, which a merge of unsaved typing starts
 * from. The editor knows this and does not tell, so it is followed from activation on.
 */
export class TypingBases extends DisposableStore {
  readonly #bases = new WeakMap<vscode.TextDocument, Promise<TypingBase>>();
  /** The editor reports a first keystroke as a change to a clean buffer, and calls that dirty only afterwards. */
  readonly #beforeLastChange = new WeakMap<vscode.TextDocument, Promise<TypingBase> | undefined>();

  readonly #merging = new WeakSet<vscode.TextDocument>();
  readonly #merged = new Emitter();
  readonly onMerged = this.#merged.on;

  constructor(private readonly memento: vscode.Memento) {
    super();
    const { workspace } = vscode;
    const onFile = (act: (document: vscode.TextDocument) => void) => (document: vscode.TextDocument) =>
      document.uri.scheme === 'file' && act(document);
    const opened = onFile((document) =>
      this.#bases.set(document, document.isDirty ? this.#restore(document) : exact(document.getText())),
    );
    workspace.textDocuments.forEach(opened);
    this.own(workspace.onDidOpenTextDocument(opened));
    this.own(
      workspace.onDidSaveTextDocument(
        onFile((document) => this.#bases.set(document, textOnDisk(document).then(exact))),
      ),
    );
    this.own(
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme === 'file') this.#follow(document, contentChanges.length > 0);
      }),
    );
  }

  /** Undefined while the disk still has what the typing began from, or has no such file. */
  async outdated(document: vscode.TextDocument): Promise<(TypingBase & { onDisk: string }) | undefined> {
    const [base, onDisk] = [await this.#bases.get(document), await textOnDisk(document)];
    if (!base || onDisk === undefined || !document.isDirty) return undefined;
    if ((base.digest ?? digestOf(base.text)) === digestOf(onDisk)) return undefined;
    if (base.isExact) this.#store(document, { digest: digestOf(base.text), text: base.text });
    return { ...base, onDisk };
  }

  isMerging(document: vscode.TextDocument): boolean {
    return this.#merging.has(document);
  }

  async whileMerging(document: vscode.TextDocument, merge: () => Promise<void>): Promise<void> {
    this.#merging.add(document);
    await merge().finally(() => this.#merging.delete(document));
    this.#merged.emit();
  }

  /** Whether saving the buffer would drop a change on disk, or write conflict marks. */
  async needsMerge(document: vscode.TextDocument): Promise<boolean> {
    const isOutdated = (await this.outdated(document)) !== undefined;
    return isOutdated || this.isMerging(document) || /^<{7} /m.test(document.getText());
  }

  #follow(document: vscode.TextDocument, isEdit: boolean): void {
    if (!document.isDirty) {
      if (isEdit) this.#beforeLastChange.set(document, this.#bases.get(document));
      else this.#beforeLastChange.delete(document);
      this.#bases.set(document, exact(document.getText()));
      if (!isEdit) this.#store(document, undefined);
    } else if (!isEdit) {
      // With no keystroke before it, this is a buffer that the editor has brought back after a reload.
      const base = this.#beforeLastChange.get(document) ?? this.#restore(document);
      this.#bases.set(document, base);
      if (this.#beforeLastChange.delete(document))
        void base.then(({ text }) => {
          const stored = { digest: digestOf(text), text: text.length > STORED_AT_ONCE ? undefined : text };
          if (document.isDirty) this.#store(document, stored);
        });
    }
  }

  async #restore(document: vscode.TextDocument): Promise<TypingBase> {
    const stored = this.memento.get<Stored>(KEY)?.[document.fileName];
    const text = stored?.text ?? (await textOnDisk(document)) ?? '';
    return { text, isExact: digestOf(text) === stored?.digest, digest: stored?.digest };
  }

  #store({ fileName }: vscode.TextDocument, base: Stored[string]): void {
    const all = this.memento.get<Stored>(KEY, {});
    if (all[fileName]?.digest !== base?.digest || all[fileName]?.text !== base?.text)
      void this.memento.update(KEY, { ...all, [fileName]: base });
  }
}

const exact = async (text = ''): Promise<TypingBase> => ({ text, isExact: true });

/** The editor gives all lines of a buffer one ending. */
const digestOf = (text: string) => createHash('sha256').update(text.replace(/\r\n?/g, '\n')).digest('hex');

/** Read at once, before an agent can write again. Undefined for a file that is gone or is no longer text. */
async function textOnDisk({ fileName, encoding }: vscode.TextDocument): Promise<string | undefined> {
  try {
    return await vscode.workspace.decode(readFileSync(fileName), { encoding });
  } catch {
    return undefined;
  }
}
