import { globSync, readFileSync } from 'node:fs';
import { parseSync } from 'rolldown/utils';

/** Their text is for a model, a shell, a terminal or a bug report, and stays in English. */
const ENGLISH_FILES =
  /(cli\/[\w-]+|diagnose|agent-texts|compose\/prompt|shell-guard|shell-line|authorization)\.ts$/;
const ENGLISH_FUNCTIONS = ['diagnose', 'reportOf', 'changesSince'];
/** Names of products, and OpenCode's own words, which are the same in every language. */
const NAMES =
  /^(Patchbay(: \{\d\})?|HRack(: \{\d\}| Dev|\.exe)?|Task|Discord|Slack|Windows|Linux|WSL: .*|(Wrote|Created) file)$/;

const isProse = (text) =>
  /^(\{\d\}\S* |“\{\d\}” )*(A |[A-Z][A-Za-z’']*[a-z][A-Za-z’'-]*([ ,.:?…]|$))|^(“?\{\d\}”? )+[a-z(].* [a-z]/.test(
    text,
  ) && !NAMES.test(text);

const numbered = ({ quasis }) =>
  quasis.map(({ value }) => value.cooked).reduce((text, piece, index) => `${text}{${index - 1}}${piece}`);

/** A value that is only compared, a line for the log, or the name by which code knows a preset. */
const isUnread = (node, source) =>
  /^[!=]==$/.test(node.operator) ||
  /^Import|^TS.*Type/.test(node.type) ||
  (/Function|Method/.test(node.type) && ENGLISH_FUNCTIONS.includes((node.id ?? node.key)?.name)) ||
  (node.type === 'Property' && node.key.name === 'name' && node.value.type === 'Literal') ||
  (node.type === 'CallExpression' &&
    /log\.(warn|info)$/.test(source.slice(node.callee.start, node.callee.end)));

/** Every text in the source that the user can read: those marked with `t`, and those that should be. */
export function textsInSource() {
  return globSync('src/**/*.{ts,tsx}').flatMap((file) => {
    const source = readFileSync(file, 'utf8');
    const isEnglish = ENGLISH_FILES.test(file.replaceAll('\\', '/'));
    function* textsIn(node, parent) {
      if (!(node instanceof Object) || isUnread(node, source)) return;
      const isMarked = node.type === 'TemplateLiteral' && parent.tag?.name === 't';
      const text = node.type === 'TemplateLiteral' ? numbered(node) : node.value?.trim?.();
      const isShown = node.type === 'JSXText' ? /[a-z]/.test(text) : text && isProse(text);
      if (isMarked || (isShown && !isEnglish)) yield { file, text, isMarked, node, parent };
      for (const child of Object.values(node).flat()) yield* textsIn(child, node);
    }
    return [...textsIn(parseSync(file, source).program)];
  });
}
