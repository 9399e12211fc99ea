import { revealHidden } from '../../common/text.ts';

/**
 * Text from an agent, a file or a tool, made safe for the editor's own widgets, which turn `[x](command:…)`
 * into a link and `$(x)` into an icon. Escapes do not stop either; a zero-width space stops both.
 */
export const escapeUiText = (text: string): string => revealHidden(text).replace(/[\]$](?=\()/g, '$&\u200b');
