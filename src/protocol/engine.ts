import * as z from 'zod/mini';
import { ACCESS_LEVELS } from '../model/access.ts';
import type { Catalog } from '../model/catalog.ts';
import type { Comparison, UndoReport } from '../model/changes.ts';
import { Reply } from '../model/reply.ts';
import { FolderSettings, UserSettings } from '../model/settings.ts';
import { type Task, TaskId } from '../model/task.ts';
import { WebhookTarget } from '../model/webhook.ts';
import type { Release } from '../platform/release.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const paths = z.readonly(z.array(z.string()));
const level = z.optional(z.enum(ACCESS_LEVELS));
const nothing = z.object({});
const session = z.object({ sessionId: z.string() });
const folder = z.object({ folder: z.string() });
const choice = { model: text, variant: text, agent: text };
const scope = z.extend(session, { turnId: text, path: text });

const EditorSettings = z.object({
  user: UserSettings,
  /** None while the window is not trusted. */
  folders: z.array(FolderSettings),
  /** For `user.server.serverUrl`. */
  serverPassword: text,
});
export type EditorSettings = z.infer<typeof EditorSettings>;

const EditorDocuments = z.object({
  /** Files and notebooks with unsaved typing. */
  unsaved: paths,
  /** The latest first. */
  open: paths,
});
export type EditorDocuments = z.infer<typeof EditorDocuments>;

const Editor = z.object({
  settings: EditorSettings,
  documents: EditorDocuments,
  /** The extension's global storage, where release 0.1 kept its data. */
  storage: z.string(),
});

const TaskRequest = z.object({
  id: TaskId,
  folder: z.string(),
  title: z.string(),
  prompt: z.string(),
  files: paths,
  caller: z.enum(['user', 'agent']),
  profile: text,
  model: text,
  access: level,
  atMost: level,
  after: text,
});
export type TaskRequest = z.infer<typeof TaskRequest>;

/** What a client can ask of the engine, by its parameters. */
export const METHODS = {
  hello: nothing,
  shutdown: z.object({ reason: z.enum(['stopped', 'replaced']) }),
  /** Begins the events. Without `editor` the client gets every session, and uses the settings last given. */
  join: z.object({ protocol: z.number(), env: z.record(z.string(), z.string()), editor: z.optional(Editor) }),

  'editor.settings': EditorSettings,
  'editor.documents': EditorDocuments,
  'editor.saved': z.object({ path: z.string() }),
  /** With `isImport`, only if there has never been one. Otherwise a test message is sent. */
  'webhook.set': z.object({ target: z.nullable(WebhookTarget), isImport: flag }),

  'sources.whenCurrent': nothing,
  'sources.reconnect': nothing,
  'sources.diagnose': nothing,

  'folder.prepare': folder,
  /** The user has begun to write a task, or with `isTyping` goes on with it. */
  'folder.anticipateTask': z.extend(folder, { isTyping: flag }),
  'folder.catalog': folder,
  'folder.loadOlder': folder,

  'session.create': z.extend(folder, choice),
  'session.watch': session,
  'session.unwatch': session,
  'session.loadTurns': z.extend(session, { page: z.enum(['newest', 'older']) }),
  'session.lastTurn': session,
  'session.anticipate': session,
  'session.send': z.extend(session, {
    ...choice,
    text: z.string(),
    command: text,
    files: z.optional(z.array(z.object({ name: z.string(), mime: z.string(), base64: z.string() }))),
  }),
  'session.stop': session,
  'session.rename': z.extend(session, { title: z.string() }),
  'session.remove': session,
  'session.fork': z.extend(session, { turnId: text }),
  'session.compact': session,
  'session.requestMode': z.extend(session, { mode: z.enum(['plan', 'build']) }),
  'request.reply': z.object({ requestId: z.string(), reply: Reply }),

  'task.submit': TaskRequest,
  'task.retry': z.object({ taskId: z.string(), newId: TaskId }),
  'task.get': z.object({ taskId: z.string() }),
  'task.runNext': z.object({ taskId: z.string() }),
  'task.couldPrecede': z.object({ taskId: z.string() }),
  'task.runAfter': z.object({ taskId: z.string(), firstId: z.string() }),

  'changes.whenCurrent': nothing,
  'changes.list': scope,
  'changes.side': z.extend(scope, { side: z.enum(['before', 'after']), isLive: z.boolean() }),
  'changes.undo': z.extend(scope, { line: z.optional(z.int()), skipsConflicts: flag }),
  'changes.redo': z.extend(scope, { undoId: text, skipsConflicts: flag }),

  'hrack.installations': nothing,
  'hrack.models': z.object({ installationId: z.string() }),
  'hrack.create': z.extend(folder, {
    installationId: z.string(),
    model: z.string(),
    mode: z.enum(['plan', 'build']),
  }),
};

export type Method = keyof typeof METHODS;
export type ParamsOf<M extends Method> = z.infer<(typeof METHODS)[M]>;

interface Results {
  hello: { protocol: number; release: Release; pid: number; language: string };
  /** An engine that is to be replaced first lets its one-shot processes end. */
  shutdown: { isPutOff: boolean; unfinishedTasks: number };
  /** What went wrong with the test message. */
  'webhook.set': string | undefined;
  'sources.diagnose': Record<string, string[]>;
  'folder.catalog': Catalog;
  'session.create': string;
  'session.fork': string;
  /** Its edits are counted by the time that this resolves. */
  'session.lastTurn': { turnId?: string; lastText: string; answer: string };
  'request.reply': 'accepted' | 'already-answered';
  'task.retry': 'started' | 'already-retried';
  'task.get': Task;
  'task.couldPrecede': string[];
  'changes.list': { comparisons: Comparison[]; commandCount: number };
  'changes.side': string | undefined;
  'changes.undo': UndoReport;
  'changes.redo': UndoReport;
  'hrack.installations': { id: string; label: string }[];
  'hrack.models': string[];
  'hrack.create': string;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a handler that returns nothing has to fit
export type ResultOf<M extends Method> = M extends keyof Results ? Results[M] : void;

/** What the engine can ask of an editor, by its result. Contents are bytes, one to a character. */
export const EDITOR_METHODS = {
  'buffer.read': text,
  'buffer.outdatedBase': text,
  'buffer.write': z.undefined(),
  'file.encoding': text,
  /** Gives the files that it left unsaved, because they changed on disk and have to be merged first. */
  'files.save': paths,
};

export type EditorMethod = keyof typeof EDITOR_METHODS;
export type EditorResultOf<M extends EditorMethod> = z.infer<(typeof EDITOR_METHODS)[M]>;
export type EditorParamsOf<M extends EditorMethod> = M extends 'files.save'
  ? { files: readonly string[] }
  : M extends 'buffer.write'
    ? { path: string; from: string; to: string }
    : { path: string };
