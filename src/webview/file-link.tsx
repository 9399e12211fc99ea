import type { ComponentChildren } from 'preact';
import { post } from './connection.ts';

export function FileLink({
  path,
  line,
  children,
}: {
  path: string;
  line?: number;
  children: ComponentChildren;
}) {
  return (
    <button type="button" class="link" onClick={() => post({ type: 'open-file', path, line })}>
      {children}
    </button>
  );
}
