/** What a source itself says of a tool call that has finished. With it, an edit's `patch` is the real one. */
export interface ToolResultInfo {
  readonly endedAt: number;
  /** Whether a write made its file. */
  readonly isNewFile?: boolean;
}

export interface Replacement {
  readonly oldText: string;
  readonly newText: string;
  readonly isEverywhere?: boolean;
}

/** What one tool call does to one file, as far as the call tells. */
export type FileEdit = { readonly path: string } & (
  | { readonly kind: 'write'; readonly content: string; readonly isNewFile?: boolean }
  | {
      readonly kind: 'update';
      readonly replacements: readonly Replacement[];
      /** A unified diff, which may have lost its common indentation and its carriage returns. */
      readonly patch?: string;
      readonly movedTo?: string;
    }
  | { readonly kind: 'delete'; readonly patch?: string }
  /** The source cut the call's input short. */
  | { readonly kind: 'cut' }
);
